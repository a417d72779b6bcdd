//! Reads terms and conditions from text, and the definitions that they use.
//!
//! With `o` defined as `base + i` and `base` as `64 * pid0`, the text `o < N` needs `o`, which needs `base`.
//! Each definition is first scanned for its names and then read after all of those, so a long chain of them
//! needs no deep stack, in whatever order it was given.

use super::{Binding, Builder};
use crate::model::tensor::TensorId;
use omega::{Formula, Names, Scope, Term, Var};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The most summands that all uses of names may stand for together.
const MAX_EXPANSION: usize = 2_000_000;

impl Builder {
    /// Reads a term. Besides the usual notation, it may have products, any divisors, `c ? a : b`, and lookups `T[e]`.
    pub fn term(&mut self, text: &str) -> Result<Term, omega::Error> {
        Term::parse(text, Reader(self))
    }

    /// Reads a condition. See [`Builder::term`].
    pub fn condition(&mut self, text: &str) -> Result<Formula, omega::Error> {
        Formula::parse(text, Reader(self))
    }

    /// Reads `tensor[term]`, for [`Op::new`](crate::Op::new).
    pub fn element(&mut self, text: &str) -> Result<(TensorId, Term), String> {
        let (name, subscripts) = Term::parse_element(text, Reader(self)).map_err(|error| error.to_string())?;
        self.subscripted(&name, subscripts)
    }

    fn subscripted(&self, name: &str, subscripts: Vec<Term>) -> Result<(TensorId, Term), String> {
        let names = || self.launch.tensors.iter().map(|tensor| &tensor.name[..]);
        let tensor = names().position(|other| other == name).ok_or_else(|| Names::unknown("tensor", name, names()))?;
        let [index] = subscripts.try_into().map_err(|_| format!("`{name}` needs exactly one subscript"))?;
        Ok((TensorId(tensor), index))
    }

    fn unread(&self, name: &str) -> Option<&str> {
        if let Some(Binding::Text(text)) = self.names.get(name) { Some(text) } else { None }
    }

    /// Reads a definition, if the name has one that is still text, after those that it uses.
    pub(crate) fn read_definition(&mut self, name: &str) -> Result<(), String> {
        let mut open = FxHashSet::default();
        let mut stack = vec![name.to_owned()];
        while let Some(name) = stack.pop() {
            let Some(text) = self.unread(&name).map(str::to_owned) else { continue };
            let in_definition = |error| format!("in the definition of `{name}`, {error}");
            if open.remove(&name) {
                let term = self.term(&text).map_err(in_definition)?;
                self.names.insert(name, Binding::Term(term));
                continue;
            }
            let mut scanner = Scanner::default();
            Term::parse(&text, &mut scanner).map_err(in_definition)?;
            open.insert(name.clone());
            if let Some(again) = scanner.names.iter().find(|used| open.contains(*used)) {
                return Err(format!("`{again}` is defined in terms of itself"));
            }
            stack.push(name);
            stack.extend(scanner.names);
        }
        Ok(())
    }
}

/// Notes the names in a text. Every part stands for a new variable, so that nothing cancels.
#[derive(Default)]
struct Scanner {
    names: BTreeSet<String>,
    parts: usize,
}

impl Scanner {
    fn part(&mut self) -> Term {
        self.parts += 1;
        Var::at(self.parts).into()
    }
}

impl Scope for &mut Scanner {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        self.names.insert(name.into());
        Ok(self.part())
    }

    fn takes_choices(&self) -> bool {
        true
    }

    fn product(&mut self, _: Term, _: Term) -> Result<Term, String> {
        Ok(self.part())
    }

    fn division(&mut self, _: Term, _: Term) -> Result<(Term, Term), String> {
        Ok((self.part(), self.part()))
    }

    fn lookup(&mut self, _: &str, _: Vec<Term>) -> Result<Term, String> {
        Ok(self.part())
    }
}

struct Reader<'b>(&'b mut Builder);

impl Scope for Reader<'_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let builder = &mut *self.0;
        if builder.unread(name).is_some() {
            builder.read_definition(name)?;
        }
        let Some(Binding::Term(term)) = builder.names.get(name) else {
            return Err(Names::unknown("name", name, BTreeSet::from_iter(builder.names.keys().map(String::as_str))));
        };
        builder.expansion += term.vars().len() + term.ops().len();
        if builder.expansion > MAX_EXPANSION {
            return Err(format!("the names stand for more than {MAX_EXPANSION} summands in all, which is the limit"));
        }
        Ok(term.clone())
    }

    fn takes_choices(&self) -> bool {
        true
    }

    fn product(&mut self, left: Term, right: Term) -> Result<Term, String> {
        Ok(self.0.product(left, right))
    }

    fn division(&mut self, dividend: Term, divisor: Term) -> Result<(Term, Term), String> {
        Ok(self.0.division(dividend, divisor))
    }

    fn lookup(&mut self, table: &str, subscripts: Vec<Term>) -> Result<Term, String> {
        self.0.subscripted(table, subscripts).map(|(table, index)| self.0.lookup(table, index))
    }
}
