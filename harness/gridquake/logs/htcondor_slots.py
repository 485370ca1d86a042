"""Follows the slots in an HTCondor StartLog: how long a claim is idle, and how long a job takes to be killed."""

from gridquake.history import events
from gridquake.logs.cursor import Place
from gridquake.logs.reader import Reader
from gridquake.logs.ruled import rule
from gridquake.logs.signs.table import Entry, Meaning

_SLOT = r"(?:((?:slot|vm)[\d_]+)(?:\[\S*\])?: )?"
# By default the startd waits 30 s for a kill, and then it kills the starter too.
_LONGEST_KILL_S = 600
_STUCK = Entry("unkillable", "A slot stayed in the activity Killing, so its job's processes did not end.", ())


class Slots(Reader):
    def _begin(self) -> None:
        super()._begin()
        self._claimed: set[tuple[str, str]] = set()
        self._partitionable: set[tuple[str, str]] = set()
        # For each slot that is killing its job: when that began, and in which line.
        self._killing: dict[tuple[str, str], tuple[float, Place]] = {}

    @rule(rf"{_SLOT}Changing (?:state|activity|state and activity): (\S+) -> (\S+)", is_routine=True)
    def _slot_changes(self, slot: str | None, before: str, after: str) -> None:
        slot = slot or "slot1"
        if self._killing:
            self._killing_ends(slot, is_shown=before.endswith("Killing"))
        if after.endswith("Killing"):
            self._killing[self.host, slot] = self.earliest, self.place
        parent, dynamic, _ = slot.partition("_")
        if dynamic and (self.host, parent) not in self._partitionable:
            # A partitionable slot's claim stays idle by design, while its dynamic slots do the work.
            self._claim(parent, "released", known_since_last_seen=False)
            self._partitionable.add((self.host, parent))
        if after in ("Claimed", "Claimed/Idle") or (after == "Idle" and before in ("Busy", "Suspended")):
            self._claim(slot, "released", known_since_last_seen=False)
            self._claim(slot, "idle")
        elif after.removeprefix("Claimed/") in ("Busy", "Suspended", "Retiring"):
            self._claim(slot, "busy", known_since_last_seen=before.endswith("Idle"))
        else:
            self._claim(slot, "released", known_since_last_seen=before.startswith("Claimed"))

    def _claim(self, slot: str, state: events.ClaimState, *, known_since_last_seen: bool = True) -> None:
        key = self.host, slot
        if key in self._partitionable or (state == "released" and key not in self._claimed):
            return
        self._claimed.discard(key) if state == "released" else self._claimed.add(key)
        self.sees.add("claims")
        self.emit(event := events.ClaimSeen(slot, self.host, state))
        if not known_since_last_seen:
            # The line that ended the claim's idle time is missing, so the idle time may have ended at any moment.
            event.earliest = 0

    def _killing_ends(self, slot: str, *, is_shown: bool) -> None:
        since, place = self._killing.pop((self.host, slot), (self.earliest, self.place))
        if is_shown and (seconds := self.earliest - since) > _LONGEST_KILL_S:
            with self.back_at(place):
                self.tell(Meaning(_STUCK, False, {"seconds": str(seconds)}))

    def forget_claims(self) -> None:
        self._killing = {key: it for key, it in self._killing.items() if key[0] != self.host}
        for host, slot in sorted(self._claimed):
            if host == self.host:
                self._claim(slot, "released", known_since_last_seen=False)

    def finish(self) -> None:
        if len(self.hosts_named) > 1:
            # Later lines from another host say nothing about this host's claims.
            for host in sorted(self.hosts_named):
                self.host = host
                self.forget_claims()
        super().finish()
        for host, slot in list(self._killing):
            self.host = host
            self._killing_ends(slot, is_shown=True)
        self.forget_claims()
