import io

from rich.console import Console

from duely_cli.demo.story import tell


async def assert_the_story_holds(url, admin_token):
    """The demo, against a Duely that it did not start."""
    output = io.StringIO()
    await tell(url, admin_token, Console(file=output))
    assert output.getvalue().count("ok: ") == 4
