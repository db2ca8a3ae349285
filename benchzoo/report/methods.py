"""A methods section that is true to one run's settings, with its references."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from benchzoo.analysis.ensemble import REFERENCE
from benchzoo.analysis.importance import LASSO, LASSO_SAMPLES, OTHER_SAMPLES
from benchzoo.analysis.uncertainty import LEVEL
from benchzoo.common.text import counted, duration, listed
from benchzoo.fitting.anchors import PARAMETER
from benchzoo.fitting.baselines import SMOOTHING
from benchzoo.record import ModelRecord, Record
from benchzoo.report import outcomes, recipe_methods, words
from benchzoo.report.verdict import NAIVE_FORECASTS
from benchzoo.task.history import break_words
from benchzoo.tuning.search import SPACE_FILLING
from benchzoo.tuning.settling import FEWEST_REPEATS

REFERENCES = {
    "Akiba et al. 2019": "Akiba, Sano, Yanase, Ohta and Koyama (2019). Optuna: a next-generation "
    "hyperparameter optimization framework. Proceedings of the 25th ACM SIGKDD International "
    "Conference on Knowledge Discovery and Data Mining, 2623–2631.",
    "Bergstra et al. 2011": "Bergstra, Bardenet, Bengio and Kégl (2011). Algorithms for "
    "hyper-parameter optimization. Advances in Neural Information Processing Systems 24.",
    "Breiman 2001": "Breiman (2001). Random forests. Machine Learning 45, 5–32.",
    "Caruana et al. 2004": REFERENCE,
    "Debray et al. 2015": "Debray, Vergouwe, Koffijberg, Nieboer, Steyerberg and Moons (2015). A "
    "new "
    "framework to enhance the interpretation of external validation studies of clinical prediction "
    "models. Journal of Clinical Epidemiology 68, 279–289.",
    "Debray et al. 2017": "Debray et al. (2017). A guide to systematic review and meta-analysis of "
    "prediction model performance. BMJ 356, i6460.",
    "Chawla et al. 2002": "Chawla, Bowyer, Hall and Kegelmeyer (2002). SMOTE: synthetic minority "
    "over-sampling technique. Journal of Artificial Intelligence Research 16, 321–357.",
    "Yeo and Johnson 2000": "Yeo and Johnson (2000). A new family of power transformations to "
    "improve normality or symmetry. Biometrika 87, 954–959.",
    "Graf et al. 1999": "Graf, Schmoor, Sauerbrei and Schumacher (1999). Assessment and comparison "
    "of prognostic classification schemes for survival data. Statistics in Medicine 18, 2529–2545.",
    "Harvey 1989": SMOOTHING.reference,
    "Harrell et al. 1982": "Harrell, Califf, Pryor, Lee and Rosati (1982). Evaluating the yield of "
    "medical tests. JAMA 247, 2543–2546.",
    "Uno et al. 2011": "Uno, Cai, Pencina, D’Agostino and Wei (2011). On the C-statistics for "
    "evaluating overall adequacy of risk prediction procedures with censored survival data. "
    "Statistics in Medicine 30, 1105–1117.",
    "Guyon et al. 2002": "Guyon, Weston, Barnhill and Vapnik (2002). Gene selection for cancer "
    "classification using support vector machines. Machine Learning 46, 389–422.",
    "Riley et al. 2020": "Riley et al. (2020). Calculating the sample size required for developing "
    "a clinical prediction model. BMJ 368, m441.",
    "Vickers and Elkin 2006": "Vickers and Elkin (2006). Decision curve analysis: a novel method "
    "for evaluating prediction models. Medical Decision Making 26, 565–574.",
    "Demšar 2006": "Demšar (2006). Statistical comparisons of classifiers over multiple data "
    "sets. Journal of Machine Learning Research 7, 1–30.",
    "Holm 1979": "Holm (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Kuhn 2014": "Kuhn (2014). Futility analysis in the cross-validation of machine learning "
    "models. arXiv:1405.6974.",
    "Nadeau and Bengio 2003": "Nadeau and Bengio (2003). Inference for the generalization error. "
    "Machine Learning 52, 239–281.",
    "Newey and West 1987": "Newey and West (1987). A simple, positive semi-definite, "
    "heteroskedasticity and autocorrelation consistent covariance matrix. Econometrica 55, "
    "703–708.",
    "Pedregosa et al. 2011": "Pedregosa et al. (2011). Scikit-learn: machine learning in Python. "
    "Journal of Machine Learning Research 12, 2825–2830.",
    "Salinas and Erickson 2024": "Salinas and Erickson (2024). TabRepo: a large scale repository "
    "of tabular model evaluations and its AutoML applications. arXiv:2311.02971.",
    "Tsamardinos et al. 2018": "Tsamardinos, Greasidou and Borboudakis (2018). Bootstrapping the "
    "out-of-sample predictions for efficient and accurate cross-validation. Machine Learning 107, "
    "1895–1922.",
}


SAMPLERS = "a space-filling sample", "tree-structured Parzen estimators (Bergstra et al. 2011)"


class Text:
    """Paragraphs, and the references that they cite."""

    def __init__(self, paragraphs: Sequence[Sequence[str]], models: Sequence[ModelRecord]) -> None:
        self.paragraphs = [
            " ".join(filter(None, sentences)) for sentences in paragraphs if sentences
        ]
        text = " ".join(self.paragraphs)
        cited = [reference for key, reference in REFERENCES.items() if key in text]
        sources = [m.reference for m in models if f"({citation(m.reference)})" in text]
        self.references = sorted({*cited, *(line for own in sources for line in own.splitlines())})


class Methods(Text):
    """For one comparison, or for a study's: a sentence is there if it holds for any of them."""

    def __init__(
        self,
        records: Sequence[Record],
        retain: str,
        design: str,
        closing: str,
        more: Sequence[str] = (),
    ) -> None:
        """`design` says what was predicted from what. `closing` ends the paragraph on the
        results, and `more` is another."""
        self._records, self._first, self._retain = records, records[0], retain
        self._settings = self._first.settings
        self._models = [model for record in records for model in record.scored]
        self._tried = [tried for model in self._models for tried in model.tried]
        paragraphs = [
            [self._models_compared(design), *self._time(), *self._resampling(), *self._tuning()],
            recipe_methods.sentences(self._records),
            [*self._ranking(), *self._estimate(), *self._importance(), closing],
        ]
        super().__init__([*paragraphs, more], self._models)

    def _models_compared(self, design: str) -> str:
        models = {m.plain_name: m.family for m in self._models if not m.is_baseline}
        names = listed(list(models))
        if len(models) > 6 or not models:
            families = counted(len(set(models.values())), "family", "families")
            names = f"{len(models)} models from {families}" if models else "no model"
        constants = {
            record.task.outcome.constant_words(record.model("baseline").params): None
            for record in self._records
        }
        ran = {model.name for model in self._models}
        baselines = [f"a baseline that predicts {' or '.join(constants)}"]
        baselines += [
            f"one that {phrase}" for name, phrase in NAIVE_FORECASTS.items() if name in ran
        ]
        return (
            f"{design} Using benchzoo {self._first.versions['benchzoo']}, which builds on "
            f"scikit-learn (Pedregosa et al. 2011), we compared {names} with {listed(baselines)}."
        )

    def _time(self) -> list[str]:
        settings, sentences = self._settings, []
        if settings.time:
            series = f" within each {settings.panel}" if settings.panel else ""
            sentences.append(f"Rows were ordered by {settings.time}{series}.")
        if settings.lead:
            sentences.append(f"The target was predicted {counted(settings.lead, 'row')} ahead.")
        if settings.horizon:
            sentences.append(
                f"One model forecast up to {counted(settings.horizon, 'step')} ahead directly, "
                "from the step, the calendar and what was known at the origin. For a number, that "
                "included a forecast by smoothing its level, trend and season (Harvey 1989)."
            )
        if settings.known:
            sentences.append(f"We took {listed(list(settings.known))} as known in advance.")
        gaps = [r.task.history for r in self._records if r.task.history and r.task.history.gaps]
        if any(own.gaps and own.gaps.left_out for own in gaps):
            sentences.append(f"No lead or lag spanned {break_words(gaps)}.")
        if any(PARAMETER in tried.params for tried in self._tried):
            sentences.append(
                "Whether a model learned the target itself, or its difference from a simple "
                "forecast of it, was tuned with its other settings."
            )
        if settings.lags:
            earlier = counted(settings.lags, "earlier value")
            sentences.append(f"We added {earlier} of the target and the predictors.")
        if any(r.task.history and r.task.history.chains for r in self._records):
            sentences.append(
                "Where successive values were alike, an unknown one was filled from the nearest "
                "known one, and a series’ first rows, which have no past, were not trained on."
            )
        return sentences

    def _resampling(self) -> list[str]:
        settings, plan, sentences = self._settings, self._first.plan, []
        if settings.test:
            sentences.append("A separate test table took no part in tuning or selection.")
        elif settings.holdout:
            part = f"{'The last' if settings.time else 'A random'} {100 * settings.holdout:.3g}%"
            timelines = [record.task.timeline for record in self._records]
            whose = " each series’" * any(t and t.progress is not None for t in timelines)
            sentences.append(f"{part} of{whose} rows was held out from tuning and selection.")
        schemes = Counter(record.plan.description for record in self._records)
        scheme = schemes.most_common(1)[0][0]
        if len(schemes) > 1:
            scheme = f"laid out for each comparison’s own rows, most often as {scheme}"
        sentences.append(f"All models met the same resamples: {scheme}.")
        if (most := max(record.most_repeats for record in self._records)) > FEWEST_REPEATS:
            sentences.append(
                f"Repeats were to end, after at least {FEWEST_REPEATS} and at most {most}, once "
                "leaving out one hardly changed the best model, its ties or the retained set."
            )
        if plan.scheme == "k-fold":
            strata = {r.task.outcome.strata_name: 0 for r in self._records}
            together = ""
            if settings.group:
                together = f", and rows of one {settings.group} stayed together"
            elif any(record.task.groups is not None for record in self._records):
                together = ", and copies of a row stayed together"
            sentences.append(f"Folds were stratified by {' or '.join(strata)}{together}.")
        sentences.append("Imputation, encoding and scaling were learned from training rows only.")
        if counts := sorted({model.best_columns or 0 for model in self._models} - {0}):
            narrowed = counted(len({m.name for m in self._models if m.best_columns}), "model")
            sentences.append(
                f"So was the choice, for {narrowed}, of the "
                f"{' or '.join(f'{n:,}' for n in counts)} columns most associated with the target."
            )
        return sentences

    def _tuning(self) -> list[str]:
        settings, preset, sentences = self._settings, self._settings.effort, []
        most = max(len(model.tried) for model in self._models)
        has_path = any(model.path_parameter for model in self._models)
        if most > 1:
            sentences.append(
                f"Each model tried up to {most} candidate settings: {self._sources()}."
            )
            if any(not len(tried.scores) and not tried.failure for tried in self._tried):
                sentences += ["Candidates were first screened on subsamples."] * preset.stops_early
            sentences.append(self._race())
        elif not has_path:
            sentences.append("Models ran at their default settings, without tuning.")
        if has_path:
            sentences.append(
                "Where one fit yields a path of values (such as penalties, trees or items), the "
                "value was tuned on the same resamples."
            )
        if (most > 1 or has_path) and settings.select == "one-se":
            sentences.append("We chose the simplest setting within one standard error of the best.")
        if preset.stops_early and any(model.status == "stopped" for model in self._models):
            sentences.append("A model was stopped early once it clearly could not be retained.")
        if any(note.code == "screened" for record in self._records for note in record.notes):
            sentences.append(
                "Models first met on growing subsamples, and slow ones that were behind there did "
                "not run on the whole table."
            )
        if any(note.code == "budget" for r in self._records for note in r.notes):
            budget = duration(settings.budget or 0)
            sentences.append(f"A time budget of {budget} cut the run short.")
        return sentences

    def _sources(self) -> str:
        sources, samplers = ["its default"], {}
        if any(tried.is_from_portfolio for tried in self._tried):
            sources.append("settings that did well on other tables (Salinas and Erickson 2024)")
        for model in self._models:
            for position, tried in enumerate(model.tried):
                is_default = _own(tried.params) == _own(model.tried[0].params)
                if not (is_default or tried.is_from_portfolio):
                    samplers[position >= SPACE_FILLING] = SAMPLERS[position >= SPACE_FILLING]
        if samplers:
            used = " and then ".join(samplers[key] for key in sorted(samplers))
            sources.append(f"proposals from Optuna (Akiba et al. 2019) by {used}")
        return ", then ".join(sources)

    def _race(self) -> str:
        preset, tuned = self._settings.effort, [m for m in self._models if len(m.tried) > 1]
        best_goes_on = f"the best candidate after at most {preset.brief.burn_in} resamples went on."
        thrift = ", or could gain too little to matter, and only the best few went on"
        thorough = (
            "candidates raced on the resamples, and were dropped once a one-sided test at the 5% "
            f"level found them worse than the leader (Kuhn 2014){thrift * preset.stops_early}."
        )
        thorough = best_goes_on if preset.thorough.most_alive[:1] == (1,) else thorough
        if not any(model.is_briefly_tuned for model in tuned):
            return words.capital(thorough)
        brief = f"Models that were nearer the lead were given more candidates, and {best_goes_on}"
        named = listed([*dict.fromkeys(m.name for m in tuned if not m.is_briefly_tuned)])
        return f"{brief} For {named}, {thorough}" if named and thorough != best_goes_on else brief

    def _ranking(self) -> list[str]:
        metrics = {record.metric_name: record.metric for record in self._records}.values()
        test = "the corrected resampled t-test (Nadeau and Bengio 2003)"
        if self._first.plan.is_rolling:
            test = (
                "a paired t-test whose effective sample size allows for overlapping and "
                "autocorrelated windows (Newey and West 1987)"
            )
        scale = " on Fisher’s z scale" * any(metric.fisher for metric in metrics)
        weights = self._first.task.outcome.weights
        return [
            self._on_metric(),
            f"Rows were weighted by {weights} in preprocessing, fits and scores, while intervals "
            "came from resampling the rows themselves." * bool(weights),
            f"Models were ranked by their {' or '.join(map(words.mean_of, metrics))} over "
            f"resamples. Each was compared with the best{scale} by {test}, two-sided at the 5% "
            "level with Holm’s adjustment (Holm 1979).",
            f"A model counts as retained when {words.rule(self._retain, self._first.metric)}.",
        ]

    def _on_metric(self) -> str:
        """A study's comparisons may each have their own horizon, which is then left unsaid."""
        sentences = {outcomes.wording(record).on_metric for record in self._records} - {""}
        if len(sentences) > 1:
            sentences = {re.sub(r"to [\d.,e+-]+, the", "to the", text) for text in sentences}
        return " ".join(sorted(sentences))

    def _estimate(self) -> list[str]:
        used = {record.estimate.method for record in self._records if record.estimate}
        if not used:
            return ["Scores were not corrected for the selection of the best model."]
        bootstrap = "block bootstrap" if self._first.plan.is_rolling else "bootstrap"
        bbc = f"the {bootstrap} bias correction (Tsamardinos et al. 2018)"
        ways = {
            "holdout": f"on the holdout, with a 95% {bootstrap} interval",
            "bbc": f"with its 95% interval by {bbc}, which allows for the selection of the best",
            "nested": "by repeating the choice among the tuned finalists in nested "
            f"cross-validation, with a 95% interval from {bbc}",
        }
        how = "; or ".join(way for method, way in ways.items() if method in used)
        sentences = [f"Performance on new rows was estimated {how}."]
        if any(record.estimate and record.estimate.gain for record in self._records):
            widened = ", widened to take in three quarters of the draws from the earlier windows,"
            widened *= "holdout" in used and self._first.plan.is_rolling
            sentences.append(
                f"A baseline counted as beaten if the {LEVEL:.0%} interval of the selected "
                f"model’s gain over it{widened} lay above zero."
            )
        if len(self._records) == 1 and self._first.ensemble_estimate:
            sentences.append(
                "An ensemble blended the models that ran every resample, by bagged greedy "
                "selection (Caruana et al. 2004), and was scored with weights set on other rows."
            )
        notes = [note for record in self._records for note in record.notes]
        if tried := [n.column for n in notes if n.code.startswith("stricter_design") and n.column]:
            sentences.append(
                f"As rows were alike by {listed([*dict.fromkeys(tried)])}, the selected model was "
                "refitted for one repeat, with a group’s rows kept together or with rows in time "
                "order."
            )
        if any(record.task.outcome.aim for record in self._records):
            sentences.append(
                "Each model had its own cut-off. A resample was scored with the one tuned on the "
                "out-of-fold predictions of its training rows."
            )
        return sentences

    def _importance(self) -> list[str]:
        tables = [r.explanations.importances for r in self._records if r.explanations]
        measured = {name for t in tables for name in t.dropna(subset="mean")["model"].unique()}
        if not measured:
            return []
        given = self._settings.importance_samples
        samples = f"{given or (OTHER_SAMPLES if measured - {LASSO} else LASSO_SAMPLES):,}"
        extra = f" ({LASSO_SAMPLES:,} for the LASSO)" * (not given and {LASSO} < measured)
        return [
            "For leading models that beat the baseline, a variable’s importance was the rise in "
            "out-of-fold loss when it was permuted (Breiman 2001), relative to the rise when all "
            f"variables were permuted, over {samples} bootstrap draws of the assessment "
            f"rows{extra}. It counted as relevant if the 2.5th percentile was above zero."
        ]


def _own(params: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name != PARAMETER}


def cited(model: ModelRecord) -> str:
    """By its label, as a paper would call it."""
    ending = f", with {model.recipe}" * bool(model.recipe)
    source = f" ({citation(model.reference)})" * bool(model.reference)
    return (model.label or model.name).removesuffix(ending) + source + ending


def citation(reference: str) -> str:
    """`Tibshirani 1996` or `Drucker 1997; Zhu et al. 2009`, from one reference per line."""
    return "; ".join(map(_authors_and_year, reference.splitlines()))


def _authors_and_year(reference: str) -> str:
    authors, _, rest = reference.partition(" (")
    first, comma, _ = authors.partition(", ")
    return f"{first}{' et al.' * bool(comma)} {rest.partition(')')[0]}".strip()
