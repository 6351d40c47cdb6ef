import hashlib
import struct
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from hil.bench.waiting import until
from host.team.handoff import segments
from host.team.handoff.envelope import MAX_SEGMENT_BYTES, Descriptor, Refusal
from host.team.handoff.segments import FOLDER, Segment, attach

SENDER = """
import sys
from host.team.handoff.segments import Segment
segment = Segment(sys.argv[1], b"bulk", tied=sys.argv[2] == "tied")
print(segment.descriptor.model_dump_json(), flush=True)
sys.stdin.read()
"""


@contextmanager
def made(scope, bulk, **options):
    segment = Segment(scope, bulk, **options)
    try:
        yield segment
    finally:
        segment.free()


@contextmanager
def sender(scope, lifetime):
    """Another process with a segment, its cleaner and its descriptor."""
    command = [sys.executable, "-c", SENDER, scope, lifetime]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        descriptor = Descriptor.model_validate_json(process.stdout.readline())
        (cleaner,) = process.children()
        yield process, cleaner, descriptor


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8"])
def test_vectors_lie_in_shared_memory_as_little_endian_float32(scope, dtype):
    columns = np.array([[1.5, 3.0], [-2.0, 0.25]], dtype).T
    with made(scope, columns) as segment:
        content = segment.path.read_bytes()
        assert content == struct.pack("<4f", 1.5, -2.0, 3.0, 0.25)
        assert segment.descriptor.sha256 == hashlib.sha256(content).hexdigest()
        mapped = attach(scope, segment.descriptor)
    assert mapped.tolist() == [[1.5, -2.0], [3.0, 0.25]]  # though the segment is gone
    assert not mapped.flags.writeable and not mapped.flags.owndata


def test_the_system_opens_a_segment_as_shared_memory(scope):
    reader = "import _posixshmem, os, sys; print(os.read(_posixshmem.shm_open(sys.argv[1], os.O_RDONLY), 9))"
    with made(scope, b"bulk") as segment:
        assert subprocess.check_output([sys.executable, "-c", reader, f"/{segment.path.name}"]) == b"b'bulk'\n"


def test_a_killed_senders_segment_is_freed(scope):
    with sender(scope, "tied") as (process, cleaner, descriptor):
        assert bytes(attach(scope, descriptor)) == b"bulk"
        process.kill()
        until(lambda: has_ended(cleaner), "the cleaner to end")
    with pytest.raises(Refusal, match="is gone") as refusal:
        attach(scope, descriptor)
    assert refusal.value.code == "segment_gone"


def test_a_sweep_frees_a_segment_only_when_its_cleaner_was_killed_too(scope):
    with sender(scope, "detached") as (process, cleaner, descriptor):
        process.kill()
    segments.sweep()
    assert bytes(attach(scope, descriptor)) == b"bulk"
    cleaner.kill()
    until(lambda: has_ended(cleaner), "the cleaner to end")
    segments.sweep()
    assert not (FOLDER / descriptor.segment).exists()


def test_a_cleaner_ends_once_its_segment_is_taken(scope):
    with sender(scope, "detached") as (_, cleaner, descriptor):
        segments.release(scope, descriptor)
        until(lambda: has_ended(cleaner), "the cleaner to end")


def test_a_segment_that_nobody_takes_expires(scope):
    with made(scope, b"bulk", ttl_s=0.1, tied=False) as segment:
        until(lambda: not segment.path.exists(), "the segment to expire")


def test_a_descriptor_reaches_no_file_but_a_segment(scope, tmp_path):
    secret = tmp_path / "secret"
    secret.write_bytes(b"bulk")
    secret.chmod(0o400)
    with made(scope, b"bulk") as segment:
        link = FOLDER / f"andon-{scope}-{'0' * 12}"
        link.symlink_to(secret)
        try:
            for name in (str(secret), f"../..{secret}", f"{segment.path.name}\n", link.name):
                descriptor = segment.descriptor.model_copy(update={"segment": name})
                with pytest.raises(Refusal) as refusal:
                    attach(scope, descriptor)
                assert refusal.value.code == "foreign_segment"
                segments.release(scope, descriptor)
        finally:
            link.unlink()
        assert secret.exists() and segment.path.exists()


def test_a_segment_that_others_can_write_is_foreign(scope):
    with made(scope, b"bulk") as segment:
        segment.path.chmod(0o666)
        with pytest.raises(Refusal, match="not private"):
            attach(scope, segment.descriptor)


@pytest.mark.parametrize(("shape", "code"), [((5,), "wrong_size"), ((2**40, 2**40), "too_large")])
def test_a_shape_that_does_not_fit_is_refused(scope, shape, code):
    with made(scope, b"bulk") as segment, pytest.raises(Refusal) as refusal:
        attach(scope, segment.descriptor.model_copy(update={"shape": shape}))
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("bulk", "words"),
    [
        (b"", "is empty"),
        (np.array([2**40 + 1]), "holds int64"),
        (np.broadcast_to(np.float32(0), MAX_SEGMENT_BYTES // 4 + 1), "over 256 MiB"),
    ],
    ids=["empty", "integers", "oversized"],
)
def test_what_cannot_be_attached_is_refused(scope, bulk, words):
    with pytest.raises(Refusal, match=words):
        Segment(scope, bulk)
