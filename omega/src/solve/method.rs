//! The choice of steps, and the count of those taken.

/// Which steps the solver may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The Omega test, with the simplex method and lattice reduction where they cost less.
    #[default]
    Guarded,
    /// Only the steps of Pugh's paper. It is complete, but can be very slow.
    Pure,
}

/// How often a solver has taken each step, over its whole life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Changes of variable that shrank the coefficients of an equality.
    pub mod_hat: u64,
    /// Projections whose real and dark shadows were the same.
    pub exact_projections: u64,
    /// Real shadows that were not exact.
    pub real_shadows: u64,
    /// Dark shadows.
    pub dark_shadows: u64,
    /// Splinters of grey shadows.
    pub splinters: u64,
    /// Rational relaxations.
    pub relaxations: u64,
    /// Splits on a fractional value.
    pub branches: u64,
    /// Lattice basis reductions.
    pub reductions: u64,
}
