//! Writes a piece as a formula. With `q` for `floor((x + 2) / 3)`, the row `3q - x - 2 >= 0` is `x mod 3 = 1`.

use super::Piece;
use super::variables::Variables;
use crate::{Formula, Int, Op, Term, Var};
use rustc_hash::FxHashMap;

pub(super) struct Speller<'a> {
    variables: &'a Variables,
    /// The spelling of each quotient's dividend, so that its parts are shared.
    dividends: FxHashMap<Var, Term>,
}

impl<'a> Speller<'a> {
    pub fn new(variables: &'a Variables) -> Speller<'a> {
        Speller { variables, dividends: FxHashMap::default() }
    }

    /// Opposite rows make one equality.
    pub fn piece(&mut self, piece: &Piece) -> Formula {
        let mut parts = Vec::with_capacity(piece.len());
        for (at, row) in piece.iter().enumerate() {
            let is_opposite = |other: &Term| (other.constant() + row.constant()).is_zero() && *other == -row;
            match piece.iter().position(is_opposite) {
                Some(opposite) => parts.extend((opposite > at).then(|| Formula::eq(self.term(row)))),
                None => parts.push(comparison(self.term(row))),
            }
        }
        Formula::all(parts)
    }

    /// A multiple of a quotient becomes a remainder where that leaves fewer variables.
    fn term(&mut self, term: &Term) -> Term {
        let (mut rest, mut ops) = (term.clone(), Term::ZERO);
        while let Some((var, factor, (dividend, divisor))) =
            (rest.vars().iter().rev()).find_map(|(var, a)| Some((*var, a.clone(), self.variables.division(*var)?)))
        {
            rest = rest - var * &factor;
            let times = factor.quotient(divisor);
            let without = Term::combined(&Int::ONE, &rest, &times, dividend);
            let spelt = self.dividends.get(&var).cloned().unwrap_or_else(|| self.term(dividend));
            self.dividends.insert(var, spelt.clone());
            if &times * divisor == factor && without.vars().len() < rest.vars().len() {
                (rest, ops) = (without, -spelt.mod_by(divisor.clone()) * times + ops);
            } else {
                ops = spelt.floor_by(divisor.clone()) * factor + ops;
            }
        }
        rest + ops
    }
}

/// `term >= 0`. A remainder that this leaves one value is said to equal it.
fn comparison(term: Term) -> Formula {
    if let ([], [(op, sign)]) = (term.vars(), term.ops())
        && let Op::Mod(dividend, divisor) = &**op
        && let (Some(-1), Some(0)) | (Some(1), Some(1)) =
            (sign.to_i64(), (term.constant() + sign.max(&Int::ZERO) * divisor).to_i64())
    {
        let remainder = Term::from(-term.constant() - dividend.constant()).mod_by(divisor.clone());
        return (dividend - dividend.constant()).mod_by(divisor.clone()).equals(remainder);
    }
    Formula::ge(term)
}
