//! What the IR does not say of a launch.

use omega::Int;

/// The grid, the arguments, and what may be assumed. Whatever is left out may have any value.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Setup {
    pub(super) grid: Vec<String>,
    pub(super) values: Vec<(String, String)>,
    pub(super) contents: Vec<(String, Vec<Int>)>,
    pub(super) aliases: Vec<Alias>,
    pub(super) assumptions: Vec<String>,
    pub(super) has_barrier_before_release: bool,
    pub(super) has_same_layout: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Alias {
    pub name: String,
    pub of: String,
    pub bytes: Option<Int>,
}

impl Setup {
    /// One to three extents, each a number or a term such as `ceil(n / 128)`. Without them, each axis that the kernel asks
    /// about has any extent: `grid0`, `grid1` or `grid2`.
    pub fn grid(self, extents: impl IntoIterator<Item = impl ToString>) -> Setup {
        Setup { grid: extents.into_iter().map(|extent| extent.to_string()).collect(), ..self }
    }

    /// An argument's value: an integer, `true` or `false`. That of a float has no effect.
    pub fn arg(mut self, name: impl Into<String>, value: impl ToString) -> Setup {
        self.values.push((name.into(), value.to_string()));
        self
    }

    /// The integers that a pointer argument points to at launch. A single one stands for every element.
    pub fn init(mut self, name: impl Into<String>, values: impl IntoIterator<Item = impl Into<Int>>) -> Setup {
        self.contents.push((name.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// Says that a pointer lies this many bytes after another, or with `None` any number of elements before or after it.
    /// Other pointers never overlap.
    pub fn alias(mut self, name: impl Into<String>, of: impl Into<String>, bytes: Option<Int>) -> Setup {
        self.aliases.push(Alias { name: name.into(), of: of.into(), bytes });
        self
    }

    /// A condition on the integer arguments and the grid, such as `stride >= n`.
    pub fn assume(mut self, condition: impl Into<String>) -> Setup {
        self.assumptions.push(condition.into());
        self
    }

    /// Whether the compiler puts a barrier before each releasing atomic. Triton 3.9 does, and 3.6 does not.
    pub fn barrier_before_release(self, has_barrier_before_release: bool) -> Setup {
        Setup { has_barrier_before_release, ..self }
    }

    /// Whether one thread handles the same lane of any two tiles of one shape. Triton does not promise that.
    pub fn same_layout(self, has_same_layout: bool) -> Setup {
        Setup { has_same_layout, ..self }
    }
}
