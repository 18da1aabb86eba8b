"""A methods paragraph, made from the settings."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

from wuglab.experiment.document import FACTOR, Document, label
from wuglab.experiment.plan import Plan
from wuglab.results.declarations import DEFAULT
from wuglab.wording import counted, listing


def methods(plan: Plan, spelt: Document, version: str) -> str:
    sentences = [
        *_design(plan, version),
        *_language(spelt["language"]),
        *_exposure(spelt["exposure"]),
        *_learners(plan, spelt),
        *_items(spelt.get("items", {})),
        *_tasks(plan),
        "Intervals are 95% t intervals over participants, paired across cells and learners.",
    ]
    factors = plan.experiment.outline.factors | plan.experiment.outline.counterbalance
    return FACTOR.sub(lambda m: f"‹{m[0][1:]}›" if m[1] in factors else m[0], " ".join(sentences))


def _design(plan: Plan, version: str) -> Iterator[str]:
    outline = plan.experiment.outline
    where = " in each cell" * bool(outline.factors)
    people = counted(outline.participants, "participant")
    yield f"We simulated {people} for each learner{where} with wuglab {version}"
    yield f"(seed {outline.seed})."
    if factors := [_levels(*factor) for factor in outline.factors.items()]:
        held = listing([f"{name} {level}" for name, level in outline.baseline.items()])
        how = f", one at a time from {held}" if held else ", fully crossed" * (len(factors) > 1)
        yield f"We varied {listing(factors)}{how}."
    if outline.counterbalance:
        versions = [_levels(*factor) for factor in outline.counterbalance.items()]
        yield f"We counterbalanced {listing(versions)} over participants."


def _levels(name: str, levels: list[Any] | dict[str, Any]) -> str:
    if isinstance(levels, dict):
        levels = [f"{key} = {shorten(str(label(level)), 80)}" for key, level in levels.items()]
    return f"{name} ({listing(list(map(label, levels)), 12)})"


def _language(language: Document) -> Iterator[str]:
    if syllables := language.get("syllables"):
        features = (
            [f"a {name} ({_words(values)})" for name, values in syllables.items()]
            if isinstance(syllables, dict)
            else [syllables]
        )
        yield f"Each syllable had {listing(features)}."
    if isinstance(classes := language.get("classes"), dict) and classes:
        named = [f"{name} ({_members(word_class)})" for name, word_class in classes.items()]
        yield f"The word classes were {listing(named)}."
    for constraint in language.get("constraints", []):
        if isinstance(constraint, dict):
            within, spread = (
                _words(constraint["classes"], " and "),
                _words(constraint["spread"], " or "),
            )
            yield f"Within {within}, no {spread} was used again until all had been."
    if isinstance(rules := language.get("rules"), dict) and rules:
        yield f"The rules were: {'; '.join(f'{name} → {rule}' for name, rule in rules.items())}."
    for name, design in language.get("designs", {}).items():
        conditions = design["conditions"] if isinstance(design, dict) else {}
        crossed = [
            f"{condition} ({str(label(levels)).strip('{}')})"
            for condition, levels in conditions.items()
        ]
        yield f"The design {name} crossed {listing(crossed) or design} in matched sets."
    if grammar := language.get("grammar"):
        yield f"The grammar was {'; '.join(grammar.strip().splitlines()[:20])}."
    if "max_depth" in language:
        yield f"Sentences embedded more than {language['max_depth']} deep were discarded."


def _words(words: Any, between: str = ", ") -> str:
    words = words.split() if isinstance(words, str) else words
    return between.join(map(str, words[:12])) + ", …" * (len(words) > 12)


def _members(word_class: Any) -> str:
    if not isinstance(word_class, dict):
        return _words(word_class)
    size = (
        f"{word_class['size']} members" if "size" in word_class else _words(word_class["members"])
    )
    if word_class.get("length", 1) != 1:
        size += f" of {label(word_class['length'])} tokens"
    return ", ".join([size, *_zipf(word_class)])


def _zipf(table: Document) -> list[str]:
    return [f"with Zipfian frequencies (exponent {table['zipf']})"] if table.get("zipf") else []


def _supply(table: Document) -> str:
    if "file" in table or "data" in table:
        source = f"the strings of {table['file']}" if "file" in table else "the strings listed"
        if rows := table.get("rows"):
            source += f" with {str(label(rows)).strip('{}')}"
        if "counts" in table:
            source += f", weighted by the column {table['counts']}"
        return f"{table['count']} presentations of {source}" if "count" in table else source
    rule = table.get("rule", "the language")
    if "max_length" in table:
        rule = f"{rule}, of up to {table['max_length']} tokens"
    return (
        f"{table['count']} strings drawn from {rule}"
        if "count" in table
        else f"every string of {rule}"
    )


def _exposure(exposure: Any) -> Iterator[str]:
    if not isinstance(exposure, dict):
        return
    for number, phase in enumerate(exposure.get("phases") or [exposure]):
        details = [f"{phase.get('each')} times each"] * ("each" in phase)
        details += ["in exact proportions"] * (phase.get("sampling") == "exact")
        details += _zipf(phase)
        details += ["without immediate repeats"] * (phase.get("immediate_repeats") is False)
        details += [f"in each of {phase.get('blocks')} blocks"] * (phase.get("blocks", 1) != 1)
        details += [f"{phase.get('per_sequence')} to a sequence"] * (
            phase.get("per_sequence", 1) != 1
        )
        details += ["as one continuous stream"] * (exposure.get("stream") is True)
        details += ["with pauses between them"] * ("pause" in phase)
        heard = ", ".join([_supply(phase), *details])
        yield f"{'They then' if number else 'Participants'} heard {heard}."


def _learners(plan: Plan, spelt: Document) -> Iterator[str]:
    for name in plan.learners:
        learners = [setting.cell.learners[name] for setting in plan.settings]
        idle = {"kind", "optional", *set.intersection(*(learner.idle for learner in learners))}
        settings = [
            f"{k.replace('_', ' ')} {label(v)}"
            for k, v in spelt["learners"][name].items()
            if k not in idle
        ]
        yield (
            f"The learner {name} was {learners[0].phrase or f'of kind {learners[0].kind}'}"
            + f", with {listing(settings)}" * bool(settings)
            + "."
        )
        score = learners[0].measure.name.replace("_bits", " in bits").replace("_", " ")
        yield f"Its score was {score}."


def _items(sets: Document) -> Iterator[str]:
    if phrases := [f"{name} ({_supply(table)})" for name, table in sets.items()]:
        yield f"The test items were {listing(phrases)}."


def _tasks(plan: Plan) -> Iterator[str]:
    manner = {
        "stream": ", each set as its own stream",
        "interleaved": ", all in one stream",
        "separate": "",
    }
    yield "Learning was off during the tests."
    for name in dict.fromkeys(entry.task for entry in plan.entries if entry.reading == DEFAULT):
        task = plan.tasks[name]
        sets = f" (items: {listing(task.sets)}{manner[task.presentation]})" * (
            task.sets != [name] or task.presentation != "separate"
        )
        yield f"The measure {name} was {task.describe()}{sets}."
