//! When two accesses touch the same memory.
//!
//! `g[r][c]` meets `g[r'][c' - 1]` where `r = r'` and `c = c' - 1`, provided that both stay in their rows. If the
//! second does not, both are flattened, and they meet where `16r + c = 16r' + c' - 1`.

use super::Judge;
use super::query::{Query, Split};
use crate::c::flow::{Equality, Extent, Kinship, Pointer, Step, multiply};
use crate::c::ir::Refusal;
use omega::{Formula, Stop, Term};
use rustc_hash::FxHashSet;

/// Where two paths lead to one place.
#[derive(Default)]
struct Meeting {
    may: Vec<Formula>,
    sure: Vec<Formula>,
    differences: Vec<Term>,
    doubt: Option<&'static str>,
}

impl Judge<'_, '_> {
    /// Two pointers cannot be taken to be apart in code that runs only where they are equal.
    pub(super) fn equal_pointers(&mut self) -> Result<(), Stop> {
        let trace = self.trace;
        for Equality { span, bases, holds } in &trace.equalities {
            let accesses = trace.accesses[trace.frames[self.root].accesses()].iter();
            let own = Vec::from_iter(accesses.filter(|it| bases.contains(&it.place.base)));
            if trace.memory.kinship(bases[0], bases[1]) != Kinship::Unrelated
                || own.iter().all(|it| !it.is_write)
                || own.iter().all(|it| it.place.base == own[0].place.base)
            {
                continue;
            }
            for guard in own.iter().map(|it| it.guard).collect::<FxHashSet<_>>() {
                if !self.is_possible(trace.formula(guard, 0).and(!holds.clone()))? {
                    self.outcome.obstacles.push(Refusal::new(*span, "it runs where these two pointers are equal"));
                    break;
                }
            }
        }
        Ok(())
    }

    /// A path with each run of subscripts made one.
    pub fn flattened(&self, path: &[Step]) -> Vec<Step> {
        let mut flat: Vec<Step> = Vec::new();
        for step in path {
            let Step::Index(index, Extent::Row(length)) = step else {
                flat.push(step.clone());
                continue;
            };
            let scaled = match flat.last() {
                Some(Step::Index(outer, Extent::Open)) => multiply(outer, length),
                _ => None,
            };
            let Some(scaled) = scaled else {
                // It may run out of a member, into any other.
                flat.truncate(flat.iter().rposition(|step| *step == Step::Row).map_or(0, |at| at + 1));
                flat.push(Step::Anywhere);
                return flat;
            };
            flat.pop();
            flat.push(Step::Index(scaled + index, Extent::Open));
        }
        flat
    }

    fn meeting(&mut self, first: &[Step], second: &[Step], split: Split, is_flat: bool) -> Meeting {
        let mut meeting = Meeting::default();
        for steps in first.iter().zip(second) {
            match steps {
                (Step::Index(a, _), Step::Index(b, _)) => {
                    let difference = a - self.second_term(b, split);
                    let vanishes = self.vanishing(&difference, 0, is_flat);
                    meeting.sure.extend((vanishes != difference.equals(0)).then_some(vanishes));
                    meeting.may.push(difference.equals(0));
                    meeting.differences.push(difference);
                }
                (Step::Member(a), Step::Member(b)) if a.record == b.record && a != b => {
                    meeting.may.push(false.into());
                    break;
                }
                (Step::Anywhere, _) | (_, Step::Anywhere) => {
                    meeting.doubt = Some("the part that is touched is not followed");
                    break;
                }
                (a, b) if a == b => {}
                _ => {
                    meeting.doubt = Some("the same memory is used with two types");
                    break;
                }
            }
        }
        meeting
    }

    /// Narrows a question to where its accesses overlap. `positions` are theirs in the trace, if they have any.
    /// With `as_one`, two objects are taken for one, as a private copy and its original are in the plain program.
    pub fn overlapping<'a>(
        &mut self,
        mut query: Query<'a>,
        positions: [Option<usize>; 2],
        as_one: bool,
    ) -> Result<Query<'a>, Stop> {
        let (memory, split, [a, b]) = (&self.trace.memory, query.split, query.accesses.map(|access| &*access.place));
        if !as_one && a.base != b.base {
            let why = format!("`{}` and `{}` may point into one object", memory[a.base].name, memory[b.base].name);
            return Ok(query.doubting(Some(why)));
        } else if !as_one && Term::from(a.version) != self.second_term(&b.version.into(), split) {
            let is_new = memory.is_object(a.base) && a.version == b.version;
            return Ok(if is_new {
                query.and(false.into())
            } else {
                query.doubting(Some("where the pointer points is not followed"))
            });
        }
        let mut are_in_rows = true;
        for position in positions.into_iter().flatten() {
            are_in_rows &= self.stays_in_rows(position)?;
        }
        let [first, second] =
            [a, b].map(|place: &Pointer| if are_in_rows { place.path.clone() } else { self.flattened(&place.path) });
        let start = |path: &[Step]| path.iter().rposition(|step| *step == Step::Row).map_or(0, |at| at + 1);
        let ((row, rest), (other_row, other_rest)) = (first.split_at(start(&first)), second.split_at(start(&second)));
        let (rows, mut within): (Meeting, Meeting) =
            [(row, other_row), (rest, other_rest)].map(|(a, b)| self.meeting(a, b, split, !are_in_rows)).into();
        // A run of subscripts that ends early stands for all its elements, which the flat form has lost.
        if !are_in_rows && a.path.len() != b.path.len() {
            within = Meeting { doubt: Some("a subscript leaves its row"), ..Meeting::default() };
        }
        let [same_row, same_element] = [rows.may, within.may].map(Formula::all);
        query.strict.extend(rows.differences.iter().chain(&within.differences).flat_map(Term::variables));
        query = query.surely(Formula::all(rows.sure.into_iter().chain(within.sure)), "that depends on a product");
        if rows.doubt.is_some() {
            return Ok(query.doubting(rows.doubt));
        } else if same_row != true.into() && memory.has_tied_rows(a.base) {
            query = query.surely(same_row.clone(), "two of its rows may overlap");
            return Ok(query.and((!same_row).or(same_element)).doubting(within.doubt));
        } else if same_row != true.into() {
            self.assume("different pointers do not overlap");
        }
        Ok(query.and(same_row.and(same_element)).doubting(within.doubt))
    }
}
