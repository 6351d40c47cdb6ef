"""Which project a name stands for, and the entries that follow from that.

An entry that has only a name waits for the first project of that name, and is then that one's for good. While a name
fits several, such an entry reaches none.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    """`id` is its folder's real path, with HOST: in front on a worker. `name` is what people see.

    `mark` tells a repository again after it was moved, and may be empty.
    """

    id: str
    name: str
    mark: str = ""
