"""The header of a MIDAS file: which node each column treats or reads."""

import re
from collections import Counter
from collections.abc import Collection

from ableloop.logic.errors import InputError

COLUMN = re.compile(
    r"(TR|DA|DV)\s*:\s*(.+?)(?:\s*:\s*(cell[ _]?(?:line|type)|inhibitors?|stimul(?:i|us)))?", re.I
)
_DUMMY = re.compile(r"no[-_ ]?(cyto(kine)?|inhib(itor)?|lig(and)?|stim(ulus|uli)?)s?", re.I)


class Columns:
    """By node: its columns as a stimulus or inhibitor, and those of its value and time."""

    def __init__(self, names: list[str], nodes: Collection[str]) -> None:
        self.names, self._wired = names, bool(nodes)
        parts = {at: found for at, name in enumerate(names) if (found := COLUMN.fullmatch(name))}
        for name, count in Counter(names[at] for at in parts).most_common(1):
            if count > 1:
                raise InputError(f"two columns are {name}. Keep one.")
        values, clocks, treated = (
            {at: part[2] for at, part in parts.items() if part[1].upper() == prefix}
            for prefix in ("DV", "DA", "TR")
        )
        self.needed, self.treatments = 1 + max(parts), list(treated)
        self._nodes, self._treated = {*(nodes or values.values())}, {*treated.values()}
        self.values = self._timed(values, {name.casefold(): at for at, name in clocks.items()})
        self.stimuli: dict[str, list[int]] = {}
        self.inhibitors: dict[str, list[int]] = {}
        self.contexts: list[int] = []
        for at, name in treated.items():
            self._add_treatment(at, name, (parts[at][3] or "").lower())
        used = {*treated, *(at for pair in self.values.values() for at in pair)}
        self.others = [at for at in range(len(names)) if at not in used]

    def node(self, name: str) -> str | None:
        """The known node of this name. Case is ignored only if that is safe."""
        alike = [node for node in self._nodes if node.casefold() == name.casefold()]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def _timed(self, values: dict[int, str], clocks: dict[str, int]) -> dict[str, tuple[int, int]]:
        found: dict[str, tuple[int, int]] = {}
        for at, name in values.items():
            if (clock := clocks.get(name.casefold(), clocks.get("all"))) is None:
                raise InputError(f"{self.names[at]} has no time. Add DA:{name} or DA:ALL.")
            if found.setdefault(self.node(name) or name, (at, clock))[0] != at:
                raise InputError(f"two columns are {self.names[at]}. Keep one.")
        return found

    def _add_treatment(self, at: int, name: str, role: str) -> None:
        if role.startswith("cell"):
            self.contexts.append(at)
        elif self.node(name) or not _DUMMY.fullmatch(name):
            for one in self._combined(name):
                if target := self._inhibited(one, role):
                    self.inhibitors.setdefault(target, []).append(at)
                else:
                    self.stimuli.setdefault(self.node(one) or one, []).append(at)

    def _combined(self, name: str) -> list[str]:
        """`L1/L2` is two treatments if either is known, but `MEK1/2` is one."""
        parts = re.split(r"\s*[/+&]\s*", name)
        known = (
            p in self._treated or self.node(p) or self.node(p.removesuffix("i")) for p in parts
        )
        named = all(part[:1].isalpha() for part in parts)
        return parts if named and any(known) and not self.node(name) else [name]

    def _inhibited(self, name: str, role: str) -> str | None:
        """A final `i` marks an inhibitor, unless the whole name is a node's.

        A capital is more often a numeral, as in IGFI, and marks one only after a known node.
        """
        whole = self.node(name)
        stem = re.sub(r"[-_ ]?i$", "", name, flags=re.I)
        target = self.node(stem) if stem != name else None
        guess = stem if name.endswith("i") else None
        if role.startswith("inhib"):
            return whole or target or guess or name
        if whole or role:
            return None
        if target and not guess and not self._wired:
            raise InputError(
                f"TR:{name} may be a stimulus, or an inhibitor of {target}. "
                f"Write TR:{name}:Stimuli or TR:{target}:Inhibitors."
            )
        return target or (None if self._wired else guess)
