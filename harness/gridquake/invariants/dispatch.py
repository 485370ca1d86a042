"""Hands each event to the handlers that have subscribed to it. Most of the cost of judging is in these calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from typing import Any, Literal, get_args

from gridquake.history.events import Event, Witnessed

Handler = Callable[[Any], None]
# Most records of witnesses are beats, which few handlers need. So each kind of record is a topic of its own.
Deed = Literal["start", "beat", "exit", "fork"]
Topic = type[Event] | Deed
Subscriptions = dict[Topic, Handler]


@dataclass(frozen=True)
class While:
    """A handler that is called only while a collection is not empty. Change the collection, but never replace it."""

    pending: Sized
    handler: Handler

    def __call__(self, event: Event) -> None:
        if self.pending:
            self.handler(event)


class Dispatcher:
    def __init__(self) -> None:
        # For each topic: the handlers before its first `While`, and then the other handlers with their conditions.
        # Most conditions are false most of the time, and one call of `any` is the quickest way to learn that.
        self._topics: dict[Topic, tuple[list[Handler], list[object], list[tuple[object, Handler]]]]
        self._topics = defaultdict(lambda: ([], [], []))

    def subscribe(self, subscriptions: Subscriptions) -> None:
        for topic, handler in subscriptions.items():
            for each in get_args(Deed) if topic is Witnessed else [topic]:
                first, conditions, others = self._topics[each]
                if isinstance(handler, While):
                    conditions.append(handler.pending)
                    others.append((handler.pending, handler.handler))
                elif others:
                    conditions.insert(0, True)
                    others.append((True, handler))
                else:
                    first.append(handler)

    def observe(self, event: Event) -> None:
        self.observe_all((event,))

    def observe_all(self, events: Iterable[Event]) -> None:
        topics = self._topics
        for event in events:
            first, conditions, others = topics[event.did if type(event) is Witnessed else type(event)]
            for handler in first:
                handler(event)
            if any(conditions):
                for is_awake, handler in others:
                    if is_awake:
                        handler(event)
