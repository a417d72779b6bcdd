//! Checks what the bands of a legal tree claim.
//!
//! Take the dependences whose two instances agree in all nodes above a band. A member is *coincident* if each has the
//! distance 0 in it, and the band is *permutable* if none has a negative distance in any member. So each claim is the
//! legality of one schedule: the nodes above, then that member alone, and then the program's own order.

use super::IslSchedule;
use super::times::Band;
use crate::model::{AffineSchedule, Candidate, Error, Program, padded};
use omega::{Formula, Term};
use std::borrow::Cow;

/// What a band may claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// The member carries no dependence, so its loop may run in parallel.
    Coincident,
    /// The member reverses no dependence, so its loop may be the band's outermost.
    Permutable,
}

/// A claim about one member of a band. If the tree is legal, the claim holds just if it is legal as a schedule, and a
/// witness is a dependence that refutes it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// What is claimed.
    pub property: Property,
    /// The band, counted from 0 in the order of the text.
    pub band: usize,
    /// The member, counted from 0.
    pub member: usize,
    schedule: &'a IslSchedule,
}

impl IslSchedule {
    /// The claims of a tree's `coincident` and `permutable` flags. A map has none.
    ///
    /// ```
    /// use legality::isl::{IslProgram, IslSchedule};
    ///
    /// let program = IslProgram::new("{ S[i] : 0 <= i < 8 }", "{ S[i] -> [i] }").writes("{ S[i] -> sum[] }").to_program()?;
    /// let tree = r#"{ domain: "{ S[i] : 0 <= i < 8 }", child: { schedule: "[{ S[i] -> [(i)] }]", coincident: [ 1 ] } }"#;
    /// let (tree, prepared) = (IslSchedule::parse(tree, &program)?, program.prepare()?);
    /// assert!(prepared.checker().check(&tree)?.is_known_legal());
    /// let claim = tree.claims().next().expect("the band has a flag");
    /// assert!(prepared.checker().check(&claim)?.witness().is_some());
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn claims(&self) -> impl Iterator<Item = Claim<'_>> {
        self.times.bands.iter().enumerate().flat_map(move |(band, it)| {
            let coincident = (0..it.coincident.len()).filter(|member| it.coincident[*member]);
            // The first member reverses nothing, since the tree is legal.
            let permutable = (1..it.positions.len()).filter(|_| it.permutable);
            let claim = move |property| move |member| Claim { property, band, member, schedule: self };
            coincident.map(claim(Property::Coincident)).chain(permutable.map(claim(Property::Permutable)))
        })
    }
}

impl Candidate for Claim<'_> {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        self.schedule.require_program(program)?;
        let (times, program) = (&self.schedule.times, &self.schedule.program);
        let band = times.bands.get(self.band).filter(|band| self.member < band.positions.len());
        let Band { positions, instances, .. } =
            band.ok_or_else(|| Error::invalid("Claim", "there is no such member"))?;
        let parallel = positions.start..positions.start + usize::from(self.property == Property::Coincident);
        let mut schedule = times.followed_by(program, positions.start, parallel, |at| {
            let whole = program.whole(at);
            let is_inside = Formula::any(instances.iter().filter(|it| it.0 == whole).map(|it| it.1.clone()));
            let member = Term::select(is_inside, padded(&times.keys[whole], positions.start + self.member), 0);
            [&[member], program.statements()[at].order()].concat()
        });
        schedule.time = schedule.time.map(|time| time.start..time.end + 1);
        Ok(Cow::Owned(schedule))
    }
}
