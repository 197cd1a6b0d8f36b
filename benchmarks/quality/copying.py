"""The longest run of notes that a model's music shares with the pieces that it learned from."""

from descant.measures.originality import lines_of, longest_copies


def print_copies(train, generated):
    copies = longest_copies([*map(lines_of, generated)], [*map(lines_of, train)])
    longest = max((copy.notes for copy in copies if copy), default=0)
    print(f"longest run shared with the {len(train)} train pieces: {longest} notes")
