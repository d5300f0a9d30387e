"""Reading models where they are, through fsspec: hf://, s3://, https:// and the rest. It needs the extra "remote".

A URL works anywhere that a path does, with no set-up. Make a RemoteStore yourself to give it options.
"""

try:
    import fsspec as _  # noqa: F401
except ImportError as error:
    raise ImportError('URLs need fsspec; install this package with its extra "remote"', name="fsspec") from error

from shaped.remote._store import RemoteStore

__all__ = ["RemoteStore"]
