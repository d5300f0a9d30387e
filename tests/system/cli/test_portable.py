"""The command calls nothing that only GNU's C library, or only Linux, has. `make test-platforms` builds for others."""

import subprocess
import unittest

from harness import SANITIZED, SHAPED

UNPORTABLE = """
    accept4 canonicalize_file_name epoll_create1 error eventfd fallocate get_nprocs getrandom memfd_create mempcpy
    memrchr mremap pipe2 posix_fadvise posix_fallocate ppoll prctl qsort_r rawmemchr reallocarray secure_getenv sem_init
    signalfd sigtimedwait statx strchrnul strtod_l strverscmp timerfd_create versionsort
"""


class Portable(unittest.TestCase):
    @unittest.skipIf(SANITIZED, "sanitizers bring calls of their own")
    def test_no_call_is_gnu_only(self):
        listing = subprocess.check_output(["nm", "--dynamic", "--undefined-only", "--format=posix", SHAPED], text=True)
        called = {line.split()[0].partition("@")[0] for line in listing.splitlines()}
        self.assertIn("memcpy", called)
        self.assertEqual({name for name in called if name in UNPORTABLE.split() or name.endswith("_np")}, set())
