//! What the user states with `--assume`: a condition such as `lda >= m`, or a fact about an array such as `distinct(idx)`.
//!
//! It holds in each construct that sees all its names and leaves them alone.

use super::Walk;
use super::state::{Truth, Value, union};
use super::trace::{FrameId, TeamKind};
use super::variables::Table;
use crate::c::ir::{Storage, Symbol, SymbolId, TypeKind};
use omega::{Formula, Names, Term};

impl Walk<'_, '_> {
    /// Takes in what holds in a construct that has just been entered.
    pub(super) fn take_stated(&mut self, frame: FrameId) {
        let is_written = self.trace.frames[frame].team_kind() != Some(TeamKind::Callers);
        for (at, text) in self.choices.assumed.iter().enumerate().filter(|_| is_written) {
            let table = Table::parse(text);
            let mut visible = Visible { walk: self, frame, needs: Vec::new(), table: table.map(|it| it.0) };
            // The array's name is read as a term, so that a bad one gets the same errors.
            let read = match table {
                Some((_, name)) => Term::parse(name, &mut visible).map(|_| true.into()),
                None => Formula::parse(text, &mut visible),
            };
            match (read, visible.needs) {
                (Ok(formula), needs) => {
                    self.trace.frames[frame].assumed.push((at, formula.clone()));
                    self.require(Truth { formula, needs }, true);
                }
                (Err(error), _) => self.trace.unsuited.push((at, error)),
            }
        }
    }
}

/// The names that a user's condition may use at a construct: integers that it leaves alone, and macros for numbers.
struct Visible<'w, 'u, 'c> {
    walk: &'w mut Walk<'u, 'c>,
    frame: FrameId,
    needs: Vec<usize>,
    /// What is stated of the name, if that must be an array's.
    table: Option<Table>,
}

impl Visible<'_, '_, '_> {
    fn array(&mut self, id: SymbolId, symbol: &Symbol, table: Table) -> Option<Term> {
        let (TypeKind::Pointer(element) | TypeKind::Array(element, _)) = &symbol.ty.kind else { return None };
        let cell = self.walk.binding(id);
        let first = match self.walk.state.values.get(&cell.base).map(|value| &**value) {
            Some(Value::Pointer(pointer)) if pointer.position() == Some(&Term::ZERO) => pointer.clone(),
            None if symbol.ty.pointee().is_none() => self.walk.first_element(&cell, &symbol.ty).into(),
            _ => return None,
        };
        let is_kept =
            element.integer().is_some() && [cell.base, first.base].iter().all(|it| !self.walk.changes(self.frame, *it));
        is_kept.then(|| self.walk.trace.frames[self.frame].tables.push((first, table))).map(|()| Term::ZERO)
    }
}

impl omega::Scope for &mut Visible<'_, '_, '_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let (file, at) = (self.walk.file, self.walk.trace.frames[self.frame].span.first);
        let all = file.unit.symbols.iter().enumerate();
        let visible =
            all.filter(|(_, it)| it.life.holds(at) && !matches!(it.storage, Storage::Typedef | Storage::Length));
        let Some((id, symbol)) = visible.clone().rfind(|(_, it)| it.name == name) else {
            let integers = visible.filter(|(_, it)| it.ty.integer().is_some()).map(|(_, it)| &it.name[..]);
            return file.text.number(name).map(Term::from).ok_or_else(|| Names::unknown("name", name, integers));
        };
        if let Some(table) = self.table {
            let array = self.array(id, symbol, table);
            return array
                .ok_or_else(|| format!("`{name}` is not an array of integers that the construct leaves alone"));
        } else if let Storage::Enumerator(Some(value)) = &symbol.storage {
            return Ok(value.into());
        }
        let cell = self.walk.binding(id).base;
        match self.walk.state.values.get(&cell).map(|value| &**value) {
            Some(Value::Number(number)) if symbol.ty.integer().is_some() && !self.walk.changes(self.frame, cell) => {
                self.needs = union(&self.needs, &number.needs);
                Ok(number.term.clone())
            }
            _ => Err(format!("`{name}` is not an integer that keeps its value in the construct")),
        }
    }
}
