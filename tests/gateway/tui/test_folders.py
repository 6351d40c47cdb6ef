import pytest

from gateway.tui.folders import short_folders


@pytest.mark.parametrize(
    ("folders", "shown"),
    [
        (["/srv/shop", ""], ["/srv/shop", ""]),
        (["/srv/checkouts/shop"] * 2 + ["/srv/checkouts/api"], ["…/shop", "…/shop", "…/api"]),
        (["/srv/work/shop", "/srv/play/shop"], ["…/work/shop", "…/play/shop"]),
        (["/a/x/src/shop", "/b/x/src/shop", "/b/y/src/shop"], ["…/a/x/…/shop", "…/b/x/…/shop", "…/y/…/shop"]),
        (
            ["/srv/a-very-long-name", "/b/acme-shop-frontend", "/b/mine-shop-frontend"],
            ["…ry-long-name", "acme-shop-frontend", "mine-shop-frontend"],
        ),
    ],
)
def test_a_short_folder_keeps_what_tells_it_from_the_others(folders, shown):
    assert short_folders(folders, 12) == shown
