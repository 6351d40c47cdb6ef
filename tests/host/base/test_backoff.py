import errno
from itertools import islice

import pytest

from host.base.backoff import Backoff, retry_passing_faults


def test_pauses_double_up_to_the_longest():
    assert list(islice(Backoff(0.5, 5).pauses_s(), 6)) == [0.5, 1, 2, 4, 5, 5]


def test_outage_of_any_length_gives_the_longest_pause():
    assert Backoff(1, 30).pause_s(10**6) == 30
    assert Backoff(0.001, 0.025, growth=1.2).pause_s(10**6) == 0.025


def test_full_disk_is_waited_out_and_a_lasting_fault_is_raised():
    faults = [OSError(errno.EACCES, "refused"), OSError(errno.ENOSPC, "full")]

    def step():
        raise faults.pop()

    with pytest.raises(PermissionError):
        retry_passing_faults(step)
    assert not faults
