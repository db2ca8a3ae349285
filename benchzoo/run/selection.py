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
        for name in (*wanted, *unwanted):
            model, _, recipe = name.partition("+")
            if recipe and name not in registry and model in registry:
                raise InputError(
                    f"{name} is a variant; name {model} as a model, and {recipe} in --recipes"
                )
        try:
            chosen = registry.select(*wanted) if settings.models else registry
            excluded = registry.select(*unwanted).names
        except ValueError as error:
            raise InputError(str(error)) from None
        self.models = [model for model in chosen if model.name not in excluded]
        asked, barred = ({n.casefold() for n in own} for own in (settings.models, settings.exclude))
        is_usual = settings.horizon and not asked and settings.registry is None
        if (is_usual or SMOOTHING.name in asked) and SMOOTHING.name not in barred:
            self.models.insert(0, SMOOTHING)
        self.named = {registry[name].name for name in wanted if name in registry}
        self.named |= asked & {SMOOTHING.name}

    @property
    def reads_text(self) -> bool:
        return any(m.reads_text for m in self.models) or any(v.reads_text for v in self.variants)
