//! Statements whose updates may run in any order.
//!
//! In `s[i] += A[i][j]` the write of `s[i]` and its read are the *accumulator*. Declared a reduction, the statement has no
//! dependence between two uses of its accumulator. All its dependences with other accesses stay.

use super::error::Error;
use super::program::Program;
use omega::Names;

impl Program {
    /// The program with one more statement declared a reduction. It must write one element, and read that element. That its
    /// operation is associative and commutative, and is made atomic or private in a parallel loop, is the caller's promise.
    ///
    /// ```
    /// use legality::{Program, Steps};
    ///
    /// let program = Program::builder(["n"]).statement("S", ["i"]).order(["i"]).writes("sum").reads("sum").build()?;
    /// let backwards = Steps::new().reverse("i");
    /// assert!(!program.prepare()?.checker().check(&backwards)?.is_known_legal());
    /// assert!(program.reducing("S")?.prepare()?.checker().check(&backwards)?.is_known_legal());
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn reducing(&self, statement: &str) -> Result<Program, Error> {
        let known = self.whole_statements().map(|(_, it)| it.name());
        let at = self
            .find(statement)
            .map_err(|_| Error::invalid("Reductions", Names::unknown("statement", statement, known)))?;
        let own = || self.sites().filter(|(site, _)| self.whole(site.statement) == at);
        let mut writes = own().filter(|(_, reference)| reference.is_write);
        let write = writes.next().filter(|(site, _)| site.statement == at && writes.next().is_none());
        let is_same = |other: &super::Reference| {
            write.is_some_and(|(_, it)| (&it.array, &it.subscripts) == (&other.array, &other.subscripts))
        };
        if !own().any(|(site, reference)| site.statement == at && !reference.is_write && is_same(reference)) {
            return Err(Error::invalid(
                "Reductions",
                format!("`{statement}` must write just one element, and also read it"),
            ));
        }
        let mut statements = self.statements().to_vec();
        statements[at].references.iter_mut().filter(|it| is_same(it)).for_each(|it| it.accumulator_of = Some(at));
        Ok(Program::of(self.params().to_vec(), self.assumption().clone(), statements))
    }
}
