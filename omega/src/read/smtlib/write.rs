//! A system as a script that any SMT solver reads.
//!
//! `min(x, 3) >= y` becomes `(define-fun t!0 () Int (ite (<= x 3) x 3))` and `(assert (>= t!0 y))`. A first
//! walk finds the parts that are held more than once. Each gets a definition too, so the script grows
//! with the memory that the system takes, not with its tree. Inside a quantifier, a definition is a `let`.

use super::builder::Sort;
use super::operator::is_built_in;
use super::syntax::{is_reserved, numeral, symbol};
use crate::{Formula, Int, Op, Rounding, Stop, System, Term};
use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};

/// A body is written once for each use, so quantifiers that each use the last one twice would double the script each time.
const MAX_QUANTIFIED: usize = 1 << 27;

/// A script that declares the system's variables in order, asserts its constraints, and checks them.
/// To write a formula, [require](System::require) it of a system.
///
/// A variable gets a new name if its own is empty, repeated, a word of SMT-LIB, or cannot be quoted.
/// The only failure is [`Stop::Depth`], for a term that was nested too deeply to keep, or quantifiers too deeply to write.
///
/// ```
/// let mut system = omega::System::new();
/// let [i, n] = system.vars(["i", "row count"]);
/// system.require((2 * i).less_than(n));
/// assert_eq!(
///     omega::smtlib::write(&system)?,
///     "(set-logic QF_LIA)
/// (declare-const i Int)
/// (declare-const |row count| Int)
/// (assert (>= |row count| (+ (* 2 i) 1)))
/// (check-sat)
/// "
/// );
/// # Ok::<(), omega::Stop>(())
/// ```
pub fn write(system: &System) -> Result<String, Stop> {
    let (scope, degree) =
        (if system.has_quantifier() { "" } else { "QF_" }, if system.has_product() { 'N' } else { 'L' });
    let mut writer = Writer { script: format!("(set-logic {scope}{degree}IA)\n"), ..Writer::default() };
    writer.declare(system);
    for condition in system.conditions() {
        writer.uses.formula(condition);
    }
    for formula in system.rows().chain(system.conditions().iter().cloned()) {
        let formula = writer.formula(&formula)?;
        writer.script += &format!("(assert {formula})\n");
    }
    Ok(writer.script + "(check-sat)\n")
}

/// A caller can put one list under both connectives. Addresses are even, so the last bit tells which.
fn list_key(address: usize, formula: &Formula) -> usize {
    address | usize::from(matches!(formula, Formula::Or(_)))
}

/// How often each shared part is held, by its address.
#[derive(Default)]
struct Uses(HashMap<usize, usize>);

impl Uses {
    fn is_first(&mut self, address: usize) -> bool {
        *self.0.entry(address).and_modify(|count| *count += 1).or_insert(1) == 1
    }

    fn formula(&mut self, formula: &Formula) {
        match formula {
            Formula::Ge(term) | Formula::Eq(term) => self.term(term),
            Formula::Not(inner) if self.is_first(inner.address()) => self.formula(inner),
            Formula::And(parts) | Formula::Or(parts) if self.is_first(list_key(parts.address(), formula)) => {
                for part in parts.iter() {
                    self.formula(part);
                }
            }
            _ => {}
        }
    }

    fn term(&mut self, term: &Term) {
        for (op, _) in term.ops() {
            match &**op {
                _ if !self.is_first(op.address()) => {}
                Op::Floor(term, _) | Op::Mod(term, _) | Op::ByZero(term, _) => self.term(term),
                Op::Product(left, right) | Op::Quotient(left, right, _) | Op::Remainder(left, right, _) => {
                    [left, right].into_iter().for_each(|term| self.term(term));
                }
                Op::Min(terms) | Op::Max(terms) | Op::Exists(_, terms) => terms.iter().for_each(|term| self.term(term)),
                Op::Select(condition, then, otherwise) => {
                    self.formula(condition);
                    self.term(then);
                    self.term(otherwise);
                }
                Op::TooDeep => {}
            }
        }
    }
}

#[derive(Default)]
struct Writer<'a> {
    script: String,
    /// The symbol of each variable.
    vars: Vec<String>,
    /// The user's names that are kept.
    taken: HashSet<&'a str>,
    /// How many names have been made up.
    invented: usize,
    uses: Uses,
    defined: HashMap<usize, String>,
    /// The definitions inside the innermost quantifier, if there is one.
    lets: Option<Vec<String>>,
    /// The bytes in the bodies of quantifiers, counted once for each quantifier around them.
    quantified: usize,
}

impl<'a> Writer<'a> {
    fn declare(&mut self, system: &'a System) {
        let is_fit = |name: &str| {
            // The standard leaves names that start with `@` or `.` to the solver, and Z3 reads `-1` as a number.
            let is_kept = is_built_in(name) || is_reserved(name) || name.starts_with(['@', '.', '-']);
            !(is_kept || name.is_empty() || name.contains(|c: char| "|\\\u{fffd}".contains(c) || c.is_control()))
        };
        let kept: Vec<_> = system.names().iter().map(|name| is_fit(name) && self.taken.insert(name)).collect();
        for at in 0..system.var_count() {
            let name = if kept.get(at) == Some(&true) { symbol(&system.names()[at]).into() } else { self.invent('v') };
            self.script += &format!("(declare-const {name} Int)\n");
            self.vars.push(name);
        }
    }

    fn invent(&mut self, letter: char) -> String {
        loop {
            let name = format!("{letter}!{}", self.invented);
            self.invented += 1;
            if !self.taken.contains(name.as_str()) {
                return name;
            }
        }
    }

    /// A short text for the same value.
    fn define(&mut self, text: String, sort: Sort) -> String {
        if !text.starts_with('(') {
            return text;
        }
        let name = self.invent('t');
        match &mut self.lets {
            Some(lets) => lets.push(format!("(let (({name} {text})) ")),
            None => self.script += &format!("(define-fun {name} () {sort} {text})\n"),
        }
        name
    }

    fn shared(
        &mut self,
        address: usize,
        sort: Sort,
        text: impl FnOnce(&mut Self) -> Result<String, Stop>,
    ) -> Result<String, Stop> {
        if let Some(name) = self.defined.get(&address) {
            return Ok(name.clone());
        }
        let mut text = text(self)?;
        if self.uses.0.get(&address) > Some(&1) {
            text = self.define(text, sort);
            self.defined.insert(address, text.clone());
        }
        Ok(text)
    }

    fn formula(&mut self, formula: &Formula) -> Result<String, Stop> {
        match formula {
            Formula::Const(holds) => Ok(holds.to_string()),
            _ if let Some((body, free, exists)) = formula.as_quantifier() => {
                self.exists(body, free).map(|text| if exists { text } else { format!("(not {text})") })
            }
            Formula::Ge(term) | Formula::Eq(term) => {
                let (left, right): (Vec<_>, Vec<_>) = self.parts(term)?.into_iter().partition(|(_, a)| *a > 0);
                let right = right.into_iter().map(|(text, a)| (text, -a)).collect();
                let sign = if matches!(formula, Formula::Ge(_)) { ">=" } else { "=" };
                Ok(format!("({sign} {} {})", sum(left), sum(right)))
            }
            Formula::Not(inner) => {
                self.shared(inner.address(), Sort::Bool, |writer| Ok(format!("(not {})", writer.formula(inner)?)))
            }
            Formula::And(parts) | Formula::Or(parts) => {
                let is_and = matches!(formula, Formula::And(_));
                self.shared(list_key(parts.address(), formula), Sort::Bool, |writer| {
                    let parts: Vec<_> = parts.iter().map(|part| writer.formula(part)).collect::<Result<_, _>>()?;
                    Ok(format!("({} {})", if is_and { "and" } else { "or" }, parts.join(" ")))
                })
            }
        }
    }

    fn term(&mut self, term: &Term) -> Result<String, Stop> {
        self.parts(term).map(sum)
    }

    /// The addends with their coefficients. The constant has no text.
    fn parts(&mut self, term: &Term) -> Result<Vec<(Option<String>, Int)>, Stop> {
        let mut parts: Vec<_> =
            term.vars().iter().map(|(var, a)| (self.vars.get(var.index()).cloned(), a.clone())).collect();
        for (op, a) in term.ops() {
            let text = self.shared(op.address(), Sort::Int, |writer| writer.op(op))?;
            // The logic allows a coefficient only on a name.
            parts.push((Some(if a.abs() == 1 { text } else { self.define(text, Sort::Int) }), a.clone()));
        }
        parts.extend((!term.constant().is_zero()).then(|| (None, term.constant().clone())));
        Ok(parts)
    }

    fn op(&mut self, op: &Op) -> Result<String, Stop> {
        match op {
            Op::Floor(term, divisor) => Ok(format!("(div {} {divisor})", self.term(term)?)),
            Op::Mod(term, divisor) => Ok(format!("(mod {} {divisor})", self.term(term)?)),
            Op::Min(terms) | Op::Max(terms) => {
                let sign = if matches!(op, Op::Min(_)) { "<=" } else { ">=" };
                let mut best = None;
                for term in terms {
                    let next = self.atom(term)?;
                    let choice = best.map(|best| format!("(ite ({sign} {best} {next}) {best} {next})"));
                    best = Some(self.define(choice.unwrap_or(next), Sort::Int));
                }
                Ok(best.unwrap_or_default())
            }
            Op::Select(condition, then, otherwise) => {
                Ok(format!("(ite {} {} {})", self.formula(condition)?, self.term(then)?, self.term(otherwise)?))
            }
            Op::Product(left, right) => Ok(format!("(* {} {})", self.term(left)?, self.term(right)?)),
            Op::Quotient(dividend, divisor, rounding) | Op::Remainder(dividend, divisor, rounding) => {
                let (a, b) = (self.atom(dividend)?, self.atom(divisor)?);
                let (word, by_zero, by_negative) = match op {
                    Op::Quotient(..) => ("div", "0", format!("(div (- {a}) (- {b}))")),
                    _ => ("mod", &a[..], format!("(- (mod (- {a}) {b}))")),
                };
                let mut plain = format!("({word} {a} {b})");
                if *rounding == Rounding::Down {
                    plain = format!("(ite (< {b} 0) {by_negative} {plain})");
                }
                Ok(format!("(ite (= {b} 0) {by_zero} {plain})"))
            }
            Op::Exists(body, free) => Ok(format!("(ite {} 1 0)", self.exists(body, free)?)),
            Op::ByZero(term, is_remainder) => {
                Ok(format!("({} {} 0)", if *is_remainder { "mod" } else { "div" }, self.term(term)?))
            }
            Op::TooDeep => Err(Stop::Depth),
        }
    }

    /// A name or a number with the term's value.
    fn atom(&mut self, term: &Term) -> Result<String, Stop> {
        self.term(term).map(|text| self.define(text, Sort::Int))
    }

    /// The body has variables of its own, so it shares no definition with what is outside.
    fn exists(&mut self, body: &Formula, free: &[Term]) -> Result<String, Stop> {
        let mut vars = free.iter().map(|term| self.atom(term)).collect::<Result<Vec<_>, _>>()?;
        vars.resize_with(body.var_count().max(free.len()), || self.invent('b'));
        let binders = Vec::from_iter(vars[free.len()..].iter().map(|name| format!("({name} Int)"))).join(" ");
        let outer = (
            replace(&mut self.vars, vars),
            take(&mut self.uses),
            take(&mut self.defined),
            self.lets.replace(Vec::new()),
        );
        self.uses.formula(body);
        let (text, lets) = (self.formula(body)?, self.lets.take().unwrap_or_default());
        (self.vars, self.uses, self.defined, self.lets) = outer;
        self.quantified += text.len() + lets.iter().map(String::len).sum::<usize>();
        if self.quantified > MAX_QUANTIFIED {
            return Err(Stop::Depth);
        }
        Ok(format!("(exists ({binders}) {}{text}{})", lets.concat(), ")".repeat(lets.len())))
    }
}

fn sum(parts: Vec<(Option<String>, Int)>) -> String {
    let addend = |(text, a): (Option<String>, Int)| match text {
        None => numeral(&a).to_string(),
        Some(text) if a == 1 => text,
        Some(text) if a == -1 => format!("(- {text})"),
        Some(text) => format!("(* {} {text})", numeral(&a)),
    };
    let mut addends: Vec<_> = parts.into_iter().map(addend).collect();
    if addends.len() > 1 { format!("(+ {})", addends.join(" ")) } else { addends.pop().unwrap_or_else(|| "0".into()) }
}
