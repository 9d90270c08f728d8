from random import Random

from dwx.model import records
from dwx.model.records import Records, changes


def test_changes_are_right_between_any_two_generations(monkeypatch):
    monkeypatch.setattr(records, "_REMEMBERED", 8)
    random, line = Random(0), [Records()]
    for _ in range(60):
        line.append(line[-1].updated({random.randrange(12): random.choice([None, 1, 2]) for _ in range(3)}))

    for old in line:
        for new in line:
            expected = {
                (key, old.get(key), new.get(key)) for key in range(12) if old.get(key) != new.get(key)
            }
            assert set(changes(old, new)) == expected


def test_an_update_that_changes_nothing_gives_the_same_object():
    first = Records({"a": 1})
    assert first.updated({"a": 1, "b": None}) is first
    assert (first.updated({"a": None}), first) == ({}, {"a": 1})
