//! What an access reads: an atomic's result, an entry of a table whose contents are given, or an unknown.

use super::Lowering;
use super::frame::Bound;
use super::integer::{Basis, Integer};
use super::pointer::Place;
use crate::triton::syntax::Element;
use crate::{Init, Tensor};
use omega::{Formula, Int, Term};

impl Lowering<'_> {
    pub(super) fn read(&mut self, number: usize, lane: &[Term]) -> Option<Integer> {
        let access = &self.graph.accesses[number];
        let (node, pointer) = (access.result?, &self.graph.nodes[access.pointer]);
        let mut value = match self.results.get(&number) {
            Some(result) => Integer::any(result.into(), self.bits(node)),
            None if self.is_table(&pointer.bases) => {
                let [place] = self.places(access.pointer, lane).try_into().ok()?;
                let is_whole = pointer.ty.element == Element::Pointer { bytes: place.unit, is_to_int: true };
                (is_whole && self.pointee(place.argument) == Some(place.unit))
                    .then(|| self.entry(number, &place, lane))??
            }
            None => self.unknown(node, lane),
        };
        if let Some(mask) = access.mask {
            let mask = self.truth(mask, lane);
            if mask.formula != true.into() {
                let other = access.other.map(|other| self.integer(other, lane));
                value = mask.select(&value, &other.unwrap_or_else(|| self.unknown(node, lane)));
            }
            value = value.resting_on(&mask.basis);
        }
        Some(value)
    }

    fn is_table(&self, bases: &[usize]) -> bool {
        matches!(bases, [at] if self.frame.arguments[*at].contents.is_some() && !self.frame.arguments[*at].is_written)
    }

    /// The entry at a place. Past the given contents it is unknown.
    fn entry(&mut self, number: usize, place: &Place, lane: &[Term]) -> Option<Integer> {
        let (bound, index) = (&mut self.frame.arguments[place.argument], &place.distance);
        let contents = bound.contents.as_ref()?;
        let position = index.term.as_constant().and_then(|at| usize::try_from(at.to_i64()?).ok());
        if let Some(entry) =
            if contents.len() == 1 { contents.first() } else { position.and_then(|at| contents.get(at)) }
        {
            return Some(Integer::constant(entry).resting_on(&index.basis));
        }
        if bound.table.is_none() {
            let tensor = Tensor::new(&bound.name).elem_size(place.unit).init(Init::List(contents.clone()));
            bound.table =
                Some((self.builder.tensor(tensor), contents.iter().min()?.clone(), contents.iter().max()?.clone()));
        }
        let ([first, last], (table, least, most)) =
            ([0, contents.len() - 1].map(Integer::constant), bound.table.clone()?);
        // A lookup that is out of range would make the whole access count as not happening.
        let entry = self.builder.lookup(table, index.max(&first).min(&last).term);
        let entry = Integer::new(entry, least, most, Basis { is_open: false, ..index.basis.clone() });
        let (access, is_inside) =
            (&self.graph.accesses[number], first.at_most(index).with(&index.at_most(&last), Formula::and));
        if is_inside.formula == true.into() {
            return Some(entry);
        }
        let conditions = self.conditions(access.scope).ok()?.into_iter().map(|it| it.truth.formula);
        let is_read = Formula::all(conditions.chain(access.mask.map(|mask| self.truth(mask, lane).formula)));
        Some(if self.may(is_read.and(!is_inside.formula.clone())) {
            is_inside.select(&entry, &self.unknown(access.result?, lane))
        } else {
            entry
        })
    }

    /// The contents of a tensor that the kernel writes, if they cover all that it touches. Equal ones stand for every element.
    pub(super) fn initial(&mut self, tensor: usize, touched: &[(Formula, Term)]) -> Option<Init> {
        let contents = self.frame.arguments[tensor].contents.clone()?;
        let (name, is_first) = (&self.graph.arguments[tensor].name, |it: &Int| *it == contents[0]);
        let is_twin = |at: usize, it: &Bound| {
            it.distance.0 == Term::ZERO
                && it.contents.as_ref() == Some(&contents)
                && self.pointee(at) == self.pointee(tensor)
        };
        let aliases =
            self.frame.arguments.iter().enumerate().filter(|(at, it)| it.tensor == tensor && !is_twin(*at, it));
        let aliases = Vec::from_iter(aliases.map(|(_, it)| it.contents.as_ref().map(|it| it.iter().all(is_first))));
        // A list speaks only of its own pointer, so it stands for an alias only if that has the same.
        if contents.iter().all(is_first) && aliases.iter().all(|is_same| is_same.unwrap_or(contents.len() == 1)) {
            return contents.into_iter().next().map(Init::Every);
        } else if aliases.iter().any(Option::is_some) {
            self.notes.push(format!("the contents of `{name}` are not used, since an alias of it is given others"));
            return None;
        }
        let last = Int::from(contents.len() - 1);
        if touched.iter().any(|(when, index)| self.may(when.clone().and(!index.within(&Int::ZERO..=&last)))) {
            self.notes.push(format!(
                "the contents of `{name}` are not used, since the kernel may touch more than {} elements",
                contents.len()
            ));
            return None;
        }
        Some(Init::List(contents))
    }
}
