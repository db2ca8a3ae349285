"""The models and recipes that the options choose. They are known before the table is read."""

from benchzoo.errors import InputError
from benchzoo.fitting.baselines import OWN_MODELS, SMOOTHING
from benchzoo.fitting.registries import load_registry, with_recipes
from benchzoo.preprocess.steps.variant import variants_named
from benchzoo.settings import Settings


class Selection:
    def __init__(self, settings: Settings) -> None:
        registry, recipes = with_recipes(load_registry(settings.registry), settings.recipes)
        self.registry = registry
        self.variants = variants_named(recipes, registry.recipes, settings.seed)
        wanted, unwanted = (
            [name for name in names if name.casefold() not in OWN_MODELS]
            for names in (settings.models, settings.exclude)
        )
        try:
            chosen = registry.select(*wanted) if settings.models else registry
            excluded = registry.select(*unwanted).names
        except ValueError as error:
            raise InputError(str(error)) from None
        self.models = [model for model in chosen if model.name not in excluded]
        asked, barred = ({n.casefold() for n in own} for own in (settings.models, settings.exclude))
        is_asked = SMOOTHING.name in asked or not (asked or settings.registry is not None)
        if settings.horizon and is_asked and SMOOTHING.name not in barred:
            self.models.insert(0, SMOOTHING)
        self.named = {registry[name].name for name in wanted if name in registry}

    @property
    def reads_text(self) -> bool:
        return any(m.reads_text for m in self.models) or any(v.reads_text for v in self.variants)
