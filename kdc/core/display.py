"""How a result whose text is its best picture shows itself at a prompt and in a notebook."""

from html import escape


class Displayed:
    """A base for classes with a `__str__`. A dataclass must pass `repr=False`."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre class='tex2jax_ignore mathjax_ignore'>{escape(str(self))}</pre>"
