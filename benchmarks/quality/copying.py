"""The longest runs that a model's music shares with the pieces in its copy guard, and with others.

A guard knows only the pieces that its model learned from. A train split may have more.
"""

from descant.measures.copy_guard import guarded_runs
from descant.measures.originality import lines_of, longest_copies


def is_guarded(model, score):
    """Whether a guard of `model` holds every run of `score`, as it does for a piece learned."""
    runs = guarded_runs(score)
    return any(guard.contains(runs).all() for guard in model.guards.guards)


def print_copies(model, train, generated):
    """Pieces too short for a guarded run, such as those of drums alone, are left out."""
    groups = {"in the guard": [], "not in the guard": []}
    for score in train:
        if len(guarded_runs(score)):
            groups["in the guard" if is_guarded(model, score) else "not in the guard"].append(score)
    ours = [*map(lines_of, generated)]
    for name, scores in groups.items():
        copies = longest_copies(ours, [*map(lines_of, scores)]) if scores else []
        longest = max((copy.notes for copy in copies if copy), default=0)
        print(f"longest run shared with the {len(scores)} train pieces {name}: {longest} notes")
