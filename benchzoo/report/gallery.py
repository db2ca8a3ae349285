"""Figures with their captions, drawn only when they are asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from benchzoo.report.sheet import Sheet, house_style


@dataclass(frozen=True)
class Plate:
    name: str
    title: str
    caption: str
    """How to read it."""
    draw: Callable[[], Sheet]


class Gallery(Mapping[str, Sheet]):
    def __init__(self, plates: Iterable[Plate]) -> None:
        self.plates = {plate.name: plate for plate in plates}

    def __getitem__(self, name: str) -> Sheet:
        with house_style():
            return self.plates[name].draw()

    def __contains__(self, name: object) -> bool:
        return name in self.plates

    def __iter__(self) -> Iterator[str]:
        return iter(self.plates)

    def __len__(self) -> int:
        return len(self.plates)

    def __repr__(self) -> str:
        return f"<Figures: {', '.join(self)}>"

    def rendered(self, with_png: bool) -> tuple[dict[str, str], dict[str, bytes]]:
        """SVG and PNG by name, from one drawing of each figure."""
        svgs, pngs = {}, {}
        with house_style():
            for name, plate in self.plates.items():
                sheet = plate.draw()
                svgs[name] = sheet.svg()
                if with_png:
                    pngs[name] = sheet.png()
        return svgs, pngs
