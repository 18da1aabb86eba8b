"""A methods paragraph, made from the settings."""

import re
from collections.abc import Iterable, Iterator
from textwrap import shorten
from typing import Any

from wuglab.experiment.document import FACTOR, Document, flattened, label
from wuglab.experiment.plan import Plan
from wuglab.wording import as_list, counted, listing

ITEM_KEYS = {"file", "data", "rule", "count", "violation", "split"}  # a task has its own items


def methods(plan: Plan, spelt: Document, version: str) -> str:
    sentences = [
        *_design(plan, version),
        *_language(spelt["language"]),
        *_exposure(spelt["exposure"]),
        *_learners(plan, spelt),
        *_items(spelt),
        *_tasks(plan, spelt["tasks"]),
        *_controls(plan),
        "Intervals are 95% t intervals over participants, paired across cells and learners.",
    ]
    outline = plan.experiment.outline
    factors = outline.cells()[0].values | outline.versions()[0].values

    def placeholder(match: re.Match[str]) -> str:
        if match[1] not in factors:
            return match[0]
        if isinstance(factors[match[1]], dict):
            return f"‹{match[0][1:]}›"
        return f"‹{match[1]}›{match[0][len(match[1]) + 1 :]}"  # what follows is a file's extension

    return FACTOR.sub(placeholder, " ".join(sentences))


def _spelt(table: Document, keys: Iterable[str]) -> list[str]:
    return [f"{key.replace('_', ' ')} {label(table[key])}" for key in keys if key in table]


def _varying(table: Document, *keys: str) -> list[str]:
    """Those of these settings that a factor decides."""
    return _spelt(table, (key for key in keys if FACTOR.search(str(table.get(key)))))


def _design(plan: Plan, version: str) -> Iterator[str]:
    outline = plan.experiment.outline
    where = " in each cell" * bool(outline.factors)
    people = counted(outline.participants, "participant")
    yield f"We simulated {people} for each learner{where} with wuglab {version}"
    yield f"(seed {outline.seed})."
    if factors := [_levels(*factor) for factor in outline.factors.items()]:
        held = listing([f"{name} {level}" for name, level in outline.baseline.items()])
        how = f", one at a time from {held}" if held else ", fully crossed" * (len(factors) > 1)
        if held and (free := [name for name in outline.factors if name not in outline.baseline]):
            how += f", except that every cell was run at each level of {listing(free)}"
        yield f"We varied {listing(factors)}{how}."
    if outline.counterbalance:
        versions = [_levels(*factor) for factor in outline.counterbalance.items()]
        yield f"We counterbalanced {listing(versions)} over participants."


def _levels(name: str, levels: list[Any] | dict[str, Any]) -> str:
    if isinstance(levels, dict):
        levels = [f"{key} = {shorten(str(label(level)), 400)}" for key, level in levels.items()]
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
        given = [key for key in ("frame", "swap", "differ") if conditions and design.get(key)]
        further = f" ({'; '.join(_spelt(design, given))})" if given else ""
        yield f"The design {name} crossed {listing(crossed) or design} in matched sets{further}."
    if grammar := language.get("grammar"):
        lines = grammar.strip().splitlines()
        further = listing(_spelt(language, filter(language.get, ("start", "switches"))))
        rules = "; ".join(lines[:20] + ["…"] * (len(lines) > 20))
        yield f"The grammar was {rules}{f', with {further}' * bool(further)}."
    if language.get("max_depth", "unlimited") != "unlimited":
        levels = f" in {_words(language['nesting'], ' or ')}" if language.get("nesting") else ""
        yield f"Sentences embedded more than {language['max_depth']} deep{levels} were discarded."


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
        pause = phase.get("pause", "")
        details += ["with pauses between them"] * (bool(pause) and not FACTOR.search(pause))
        if isinstance(shuffle := phase.get("shuffle"), bool):
            details += ["in random order" if shuffle else "in a fixed order"]
        varying = _varying(phase, "sampling", "immediate_repeats", "shuffle", "pause")
        if varying := varying + _varying(exposure, "stream"):
            details += [f"with {listing(varying)}"]
        heard = ", ".join([_supply(phase), *details])
        yield f"{'They then' if number else 'Participants'} heard {heard}."


def _learners(plan: Plan, spelt: Document) -> Iterator[str]:
    for name in plan.learners:
        learners = [setting.cell.learners[name] for setting in plan.settings]
        idle = {"kind", "optional", *set.intersection(*(learner.idle for learner in learners))}
        table = spelt["learners"][name]
        settings = _spelt(table, (key for key in table if key not in idle))
        kinds = dict.fromkeys(learner.phrase or f"of kind {learner.kind}" for learner in learners)
        yield (
            f"The learner {name} was {' or '.join(kinds)}"
            + f", with {listing(settings)}" * bool(settings)
            + "."
        )
        score = " or ".join(dict.fromkeys(learner.measure.name for learner in learners))
        yield f"Its score was {score.replace('_bits', ' in bits').replace('_', ' ')}."


def _items(spelt: Document) -> Iterator[str]:
    own = {
        name: {"rule": table["target"]} | table if isinstance(table.get("target"), str) else table
        for name, table in spelt["tasks"].items()
        if "items" not in table and table.keys() & ITEM_KEYS
    }
    phrases = []
    for name, table in (spelt.get("items", {}) | own).items():
        details = [_supply(table)]
        details += ["leaving out any that was heard"] * (table.get("unheard") is True)
        details += _varying(table, "unheard", "distinct")
        if isinstance(table.get("foil"), str) and not table.keys() & {"file", "data"}:
            details += [f"each paired with {table['foil']}"]
        if "violation" in table:
            place = f" at position {table['position']}" if "position" in table else ""
            details += [f"each paired with a violation ({table['violation']}{place})"]
        phrases.append(f"{name} ({', '.join(details)})")
    if phrases:
        yield f"The test items were {listing(phrases)}."


def _tasks(plan: Plan, tables: Document) -> Iterator[str]:
    yield "Learning was off during the tests."
    for name in plan.wordings:
        yield f"The measure {name} was {plan.description(name)}."
        if points := as_list(tables.get(name, {}).get("checkpoints", [])):
            points = [p if isinstance(p, str) else f"{p:g}" for p in points]
            yield f"It was also taken after {listing(points, 12)} passes."


def _controls(plan: Plan) -> Iterator[str]:
    for name, control in plan.experiment.outline.controls.items():
        changes = [f"{key} to {label(value)}" for key, value in flattened(control.set).items()]
        parts = [f"set {listing(changes)}"] * bool(changes)
        parts += [f"ran {listing(names)}" for names in (control.learners, control.tasks) if names]
        yield f"The control {name} {listing(parts) or 'repeated the main run'}."
