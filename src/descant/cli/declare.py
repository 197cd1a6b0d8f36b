"""Command-line options made from the library's own declarations."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from descant.options import Option, flag, option, options_of
from descant.text import listing

F = TypeVar("F", bound=Callable[..., Any])


def outputs(text: str) -> Any:
    """The option `-o`, which repeats."""
    return typer.Option("-o", "--output", metavar="FILE", help=f"{text} Repeats.")


Output = Annotated[list[Path], outputs("A file to write; its extension picks the format.")]
Folder = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def with_options(*declarations: Any, **single: Any) -> Callable[[F], F]:
    """Give a command that ends in `**options` the options of `declarations` and of `single`.

    A declaration is an options dataclass, or a dict of them by model kind; `single` maps a name
    to an alias such as `Seed`. The command is passed only the options that the user gave.
    """
    found: dict[str, list[tuple[str | None, Option]]] = {
        name: [(None, option(name, annotation))] for name, annotation in single.items()
    }
    for declaration in declarations:
        kinds = declaration if isinstance(declaration, Mapping) else {None: declaration}
        for kind, dataclass in kinds.items():
            for each in options_of(dataclass):
                found.setdefault(each.name, []).append((kind, each))

    def decorate(function: F) -> F:
        own = inspect.signature(function).parameters
        fixed = [p for p in own.values() if p.kind is not p.VAR_KEYWORD]
        added = [_parameter(uses) for name, uses in found.items() if name not in own]

        def command(**given: Any) -> Any:
            return function(**{k: v for k, v in given.items() if v is not None or k in own})

        command.__signature__ = inspect.Signature([*fixed, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in [*fixed, *added]}
        return command  # type: ignore[return-value]

    return decorate


def _parameter(uses: list[tuple[str | None, Option]]) -> inspect.Parameter:
    """One option for all the kinds that declare it, with each one's help and default."""
    alike: dict[str, list[tuple[str | None, Option]]] = {}
    for use in uses:
        alike.setdefault(use[1].help.text, []).append(use)
    first = uses[0][1]
    name = flag(first.name)
    if first.type is bool and any(kind or each.default for kind, each in uses):  # or a recipe's
        name += f"/--no-{name[2:]}"
    text = " ".join(map(_help, alike.values()))
    typed, metavar = (str, "TIME") if first.help.clock else (first.type, None)
    declared = typer.Option(name, help=text, metavar=metavar, show_default=False)
    annotation = Annotated[typed | None, declared]  # type: ignore[valid-type]
    return inspect.Parameter(
        first.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _help(uses: list[tuple[str | None, Option]]) -> str:
    """The help of an option that means the same in all `uses`."""
    rule, kinds = uses[0][1].help, [kind for kind, _ in uses if kind]
    text = f"({', '.join(kinds)}) {rule.text}" if kinds else rule.text
    if rule.choices:
        text += f" One of {listing(rule.choices, 'or')}."
    agreed = len({each.default for _, each in uses}) == 1
    defaults = dict.fromkeys(
        f"{each.default}" if agreed else f"{each.default} ({kind})"
        for kind, each in uses
        if each.default is not False and each.default not in (None, "")
    )
    return f"{text} Default: {', '.join(defaults)}." if defaults else text
