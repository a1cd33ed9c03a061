"""The genes that a screen's label names, such as `A+B`, `A_B`, `sgA_2` or `A+ctrl`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

_JOINTS = re.compile(r"\s*[+,;|]\s*")
_GUIDE = r"(?:(?:sg|g|gr|si|sh)(?:rna)?|guide)"
_NUMBER = re.compile(rf"{_GUIDE}?[-.]?\d*", re.I)
_NUMBERED = re.compile(rf"(.+?)(?:[-.:#]{_GUIDE}?-?|{_GUIDE})\d+", re.I)
_PREFIXED = re.compile(r"(?:sg|si|sh|g)(?:RNA)?[-.:]?(.+)")
_POSITIONED = re.compile(r"_[+-]_\d[^,;|+]*")
"""As in `AARS_+_70323441.23-P1P2`, where the strand and the position follow the gene."""
_UNASSIGNED = {"", "nan", "na", "none", "<na>", "unassigned", "*"}


class Labels:
    def __init__(self, names: Mapping[str, str], control: str) -> None:
        """`names` leads from each name or id of a measured gene to the name that it will have."""
        self._names, self._control = {**names, control: ""}, control
        counts = Counter(name.casefold() for name in self._names)
        self._folded = {
            n.casefold(): x for n, x in self._names.items() if counts[n.casefold()] == 1
        }

    def targets(self, label: str) -> tuple[str, ...] | None:
        """None for cells with no guide. A target that is not measured keeps its own name."""
        if label != self._control and label.strip().lower() in _UNASSIGNED:
            return None
        parts = [label] if label in self._names else _JOINTS.split(_POSITIONED.sub("", label))
        return tuple(sorted({gene for part in parts for gene in self._in(part.strip())} - {""}))

    def _in(self, part: str) -> Iterable[str]:
        """A name may itself have underscores, so the longest that is known is taken first."""
        words = part.split("_")
        while words:
            runs = ((n, self._known("_".join(words[:n]))) for n in range(len(words), 0, -1))
            size, gene = next(((n, g) for n, g in runs if g is not None), (1, None))
            if gene is not None:
                yield gene
            elif not _NUMBER.fullmatch(words[0]) or part == words[0]:
                yield words[0]
            words = words[size:]

    def _known(self, word: str) -> str | None:
        forms = [word]
        for pattern in _NUMBERED, _PREFIXED:
            forms += [found[1] for form in forms if (found := pattern.fullmatch(form))]
        if word.rstrip("0123456789") == self._control:
            forms.append(self._control)
        exact = (self._names[form] for form in forms if form in self._names)
        return next(exact, self._folded.get(word.casefold()))
