"""Groups the nodes of an acyclic graph so that the groups form no cycle either."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from tfg_dialect.ir.order import post_order, strong_components

__all__ = ["convex_groups"]

_Sources = Mapping[str, Sequence[str]]


def convex_groups(names: Sequence[str], sources: _Sources, key: Callable[[str], Hashable]) -> list[list[str]]:
    """Groups `names`, which are in topological order, by `key`. Each group comes after those that it needs.

    Where a path leaves a group and comes back to it, as it does for a layer that is used twice, the group is split.
    """
    keys = {name: key(name) for name in names}
    needs: dict[Hashable, list[Hashable]] = {group: [] for group in keys.values()}
    for name, group in keys.items():
        needs[group] += [keys[source] for source in sources[name] if source in keys]
    components = strong_components(needs)
    component_of = {group: number for number, groups in enumerate(components) for group in groups}
    members: dict[int, list[str]] = {}
    for name, group in keys.items():
        members.setdefault(component_of[group], []).append(name)

    def needed(number: int) -> Iterator[int]:
        return (component_of[source] for group in components[number] for source in needs[group])

    return [
        run
        for number in post_order(members, needed)
        for run in (
            _runs(members[number], sources, keys) if len(components[number]) > 1 else [members[number]]
        )
    ]


def _runs(names: Sequence[str], sources: _Sources, keys: Mapping[str, Hashable]) -> Iterator[list[str]]:
    """Schedules the nodes, staying within one group for as long as it has a node that is ready."""
    position = {name: index for index, name in enumerate(names)}
    users: dict[str, list[str]] = {name: [] for name in names}
    waiting, waiting_outside = Counter[str](), Counter[Hashable]()
    for name in names:
        for source in filter(position.__contains__, sources[name]):
            users[source].append(name)
            waiting[name] += 1
            waiting_outside[keys[name]] += keys[source] != keys[name]
    ready: dict[Hashable, list[str]] = {keys[name]: [] for name in names}
    for name in names:
        if not waiting[name]:
            ready[keys[name]].append(name)

    done: set[str] = set()
    can_finish: list[Hashable] = []
    for first in names:
        while first not in done:
            # A group that waits for no other one goes first, since it need not be split again.
            group = can_finish.pop() if can_finish else keys[first]
            run = ready[group]
            for name in run:  # The run grows as its own nodes become ready.
                for user in users[name]:
                    waiting[user] -= 1
                    if not waiting[user]:
                        ready[keys[user]].append(user)
                    if keys[user] != group:
                        waiting_outside[keys[user]] -= 1
                        if not waiting_outside[keys[user]]:
                            can_finish.append(keys[user])
            ready[group] = []
            done.update(run)
            if run:
                yield sorted(run, key=position.__getitem__)
