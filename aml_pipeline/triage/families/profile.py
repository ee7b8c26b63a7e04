"""Categories as their frequency, and notes as TF-IDF."""

import re
import unicodedata

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from aml_pipeline.models.encoding import digest, factorize
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.base import Columns, FittedFamily, State
from aml_pipeline.triage.naming import label_of

MOST_TERMS = 200
MIN_NOTES_PER_TERM = 5
# Thai, Lao, Burmese, Khmer, kana and Chinese characters.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out combining marks, which are the vowels of Indic scripts.
_MARKS = "".join(c for c in map(chr, range(0x2000)) if unicodedata.category(c).startswith("M"))
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W{_UNSPACED}]|[{_MARKS}]){{2,}})")


def category_digests(column: pd.Series) -> np.ndarray:
    positions, digests = factorize(column)
    return np.array(digests)[positions]


def _fit_frequencies(alerts: Alerts) -> State:
    state = {}
    for name in alerts.columns("categories"):
        digests, counts = np.unique(category_digests(alerts.table[name]), return_counts=True)
        # A category of one row must look like one never seen, as it would have been without that row.
        repeated = counts > 1
        state[f"digests {name}"], state[f"shares {name}"] = digests[repeated], counts[repeated] / len(alerts)
    return state


def _frequencies(state: State, alerts: Alerts) -> Columns:
    return {
        label_of(name): pd.Series(state[f"shares {name}"], state[f"digests {name}"])
        .reindex(category_digests(alerts.table[name]), fill_value=0.0)
        .to_numpy()
        for name in alerts.columns("categories")
    }


def terms(note: str) -> list[str]:
    """The digests of a note's words. Scripts without spaces give their pairs of characters."""
    found = []
    for unspaced, word in _WORD.findall(note.casefold()):
        found += [word] if word else [unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1))]
    return list(map(digest, found))


def _fit_notes(alerts: Alerts) -> State:
    state = {}
    for name in alerts.columns("notes"):
        held = alerts.table[name].dropna().map(lambda note: sorted(set(terms(note)))).explode()
        notes = held.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        notes = notes[notes >= MIN_NOTES_PER_TERM].head(MOST_TERMS)
        state[f"terms {name}"] = notes.index.to_numpy(dtype=str)
        state[f"weights {name}"] = 1 + np.log((1 + len(alerts)) / (1 + notes.to_numpy(dtype=float)))
    return state


def _tf_idf(state: State, alerts: Alerts) -> Columns:
    columns: Columns = {}
    for name in alerts.columns("notes"):
        if vocabulary := state[f"terms {name}"].tolist():
            counter = CountVectorizer(analyzer=terms, vocabulary=vocabulary)
            counts = counter.transform(alerts.table[name].fillna(""))
            weighted = normalize(counts.multiply(state[f"weights {name}"]).tocsr()).toarray()
            columns |= {f"{label_of(name)} ({term})": weighted[:, at] for at, term in enumerate(vocabulary)}
    return columns


CATEGORIES = FittedFamily(_fit_frequencies, _frequencies)
NOTES = FittedFamily(_fit_notes, _tf_idf)
