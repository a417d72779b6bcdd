//! Sets and relations in isl's notation.
//!
//! `[n] -> { S[i, 2i] : 0 <= i < n }` has a parameter `n` and two dimensions. The first is named `i`; the
//! second has no name, and equals `2i`. Pieces after a `;` are alternatives. Those of one space share
//! their dimensions by position. In the system, which only asks for a point, other spaces share those that have the same
//! name; a [`Relation`] keeps the spaces apart.

use super::notation::lexer::Token;
use super::notation::{bindings::Bindings, parser::Parser};
use crate::sets::{Space, Tuple};
use crate::{Error, Formula, Int, Limits, Model, Names, Relation, Solver, Stop, System, Term, Var};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

/// The steps that it counts for to read one byte.
const BYTE_COST: usize = 16;

/// An isl set or relation, as a system that has a point exactly if the set has one for some parameters.
///
/// ```
/// use omega::{IslSet, Outcome};
///
/// let set = IslSet::parse("[n] -> { [i] : 0 <= i < n and exists (k : i = 4k + 3) }")?;
/// let Outcome::Sat(model) = set.system().solve() else { panic!() };
/// assert_eq!(model[set.params()[0]], 4);
/// # Ok::<(), omega::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct IslSet {
    system: System,
    params: Vec<Var>,
    /// Each piece's dimensions and condition.
    pieces: Vec<(Vec<Var>, Formula)>,
    /// Each piece's space.
    spaces: Vec<Space>,
}

/// One piece, over the parameters and variables of its own.
#[derive(Default)]
struct Piece<'a> {
    space: Space,
    dimensions: Vec<&'a str>,
    conditions: Vec<Formula>,
}

impl IslSet {
    /// The steps that [`IslSet::parse`] allows for projecting out the variables of `exists` under `not`.
    pub const NEGATION_STEPS: u64 = 200_000_000;

    /// Reads one set or relation, or a union of them.
    pub fn parse(text: &str) -> Result<IslSet, Error> {
        IslSet::parse_within(text, IslSet::NEGATION_STEPS)
    }

    /// As [`IslSet::parse`], with these steps in place of [`IslSet::NEGATION_STEPS`]. What the
    /// steps leave stays a quantifier, and is eliminated under the limits of the question that meets it.
    pub fn parse_within(text: &str, steps: u64) -> Result<IslSet, Error> {
        Parser::new(text, &mut &Names::default(), Some(Bindings::with_steps(steps)))?.whole(Parser::set)
    }

    /// As [`IslSet::parse_within`], under a solver's time limit and cancel flag. Those give [`Error::Stopped`].
    pub fn parse_with(text: &str, steps: u64, solver: &mut Solver) -> Result<IslSet, Error> {
        let mut bindings = Bindings::with_steps(steps);
        bindings.clock = Some(solver.question(|solver| solver.meter().aside(u64::MAX)));
        Parser::new(text, &mut &Names::default(), Some(bindings))?.whole(Parser::set)
    }

    /// The system. The parameters and dimensions have names; the variables of `exists` have none.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The parameters.
    pub fn params(&self) -> &[Var] {
        &self.params
    }

    /// Each piece of the union: its dimensions, and its condition over the system's variables.
    pub fn pieces(&self) -> impl Iterator<Item = (&[Var], &Formula)> {
        self.pieces.iter().map(|(dimensions, condition)| (&dimensions[..], condition))
    }

    pub(crate) fn spaces(&self) -> impl Iterator<Item = &Space> {
        self.spaces.iter()
    }

    /// The dimensions of the piece that a model lies in.
    pub fn dimensions(&self, model: &Model) -> &[Var] {
        self.dimensions_with(model, &mut Solver::new(Limits::default().steps(IslSet::NEGATION_STEPS))).unwrap_or(&[])
    }

    /// As [`IslSet::dimensions`], under a solver's limits. Only a piece with a quantifier needs the solver.
    pub fn dimensions_with(&self, model: &Model, solver: &mut Solver) -> Result<&[Var], Stop> {
        let mut open = Vec::new();
        for (vars, piece) in &self.pieces {
            match piece.evaluate(model.values()) {
                Some(true) => return Ok(vars),
                Some(false) => {}
                None => open.push((vars, piece)),
            }
        }
        // A model lies in some piece, so the last one needs no question.
        let Some(((last, _), others)) = open.split_last() else { return Ok(&[]) };
        for (vars, piece) in others {
            if solver.solve(&System::from(&piece.substitute(|var| (&model[var]).into()))).decided()?.is_some() {
                return Ok(vars);
            }
        }
        Ok(last)
    }

    /// The text of a set. A name that is repeated, or that isl would not read, is replaced by `_k`, for variable `k`.
    ///
    /// ```
    /// use omega::{IslSet, Var};
    ///
    /// let [n, i] = [0, 1].map(Var::at);
    /// assert_eq!(IslSet::write(&i.less_than(n), &["n", "i"], &[n], &[i]), "[n] -> { [i] : n >= i + 1 }");
    /// ```
    pub fn write(condition: &Formula, names: &[impl AsRef<str>], params: &[Var], dimensions: &[Var]) -> String {
        let is_stand_in = |name: &str| name.strip_prefix('_').is_some_and(|rest| rest.parse::<usize>().is_ok());
        let mut seen = FxHashSet::default();
        let mut fit = |name| if Relation::is_name(name) && !is_stand_in(name) && seen.insert(name) { name } else { "" };
        let names: Vec<&str> = names.iter().map(|name| fit(name.as_ref())).collect();
        let list =
            |vars: &[Var]| Vec::from_iter(vars.iter().map(|var| Term::from(var).named(&names).to_string())).join(", ");
        let prefix = if params.is_empty() { String::new() } else { format!("[{}] -> ", list(params)) };
        let suffix =
            if *condition == Formula::Const(true) { String::new() } else { format!(" : {}", condition.named(&names)) };
        format!("{prefix}{{ [{}]{suffix} }}", list(dimensions))
    }
}

fn is_no_integer(name: &str) -> bool {
    ["nan", "infty", "infinity"].iter().any(|word| word.eq_ignore_ascii_case(name))
}

impl<'a> Parser<'a, '_> {
    fn set(&mut self) -> Result<IslSet, Error> {
        let mut set = IslSet { system: System::new(), params: Vec::new(), pieces: Vec::new(), spaces: Vec::new() };
        let (mut named, mut context) = (IndexMap::<String, Var>::new(), Vec::new());
        if self.eat("[")? {
            while !self.eat("]")? {
                if !set.params.is_empty() {
                    self.expect(",")?;
                }
                let (start, name) = (self.lexer.start, self.name()?);
                if named.insert(name.into(), self.declare(name)).is_some() {
                    return Err(self.lexer.error(start, format!("the parameter `{name}` is declared twice")));
                }
                let var = set.system.var(name);
                set.params.push(var);
                if self.eat("=")? {
                    self.value_or_range(var, &mut context)?;
                }
            }
            self.expect("->")?;
        }
        self.expect("{")?;
        let mut spaces: IndexMap<Space, Vec<Var>> = IndexMap::new();
        while !self.eat("}")? {
            let (start, piece) = (self.lexer.start, self.piece()?);
            let length = self.lexer.start - start;
            if let Some(clock) = &mut self.bindings().clock {
                clock.spend(BYTE_COST * length).map_err(Error::Stopped)?;
            }
            if !spaces.contains_key(&piece.space) {
                let names = self.dimension_names(&piece);
                let vars =
                    names.into_iter().map(|name| *named.entry(name.clone()).or_insert_with(|| set.system.var(name)));
                spaces.insert(piece.space.clone(), vars.collect());
            }
            let dimensions = &spaces[&piece.space];
            // The piece numbers the parameters, then its dimensions, then the variables of its `exists`.
            let (params, mut own) = (set.params.len(), dimensions.clone());
            own.resize_with(self.bindings().declared - params, || set.system.fresh());
            let place = |var: Var| var.index().checked_sub(params).map_or(var, |at| own[at]).into();
            set.pieces.push((
                dimensions.clone(),
                Formula::all(context.iter().cloned().chain(piece.conditions)).substitute(place),
            ));
            set.spaces.push(piece.space);
            self.bindings().forget(set.params.len());
            self.bindings().declared = set.params.len();
            if !self.eat(";")? && self.lexer.token != Token::Sign("}") {
                return Err(self.lexer.expected("`;` or `}`"));
            }
        }
        set.system.require(Formula::any(set.pieces.iter().map(|(_, piece)| piece.clone())));
        Ok(set)
    }

    /// A dimension with no name is `_k`, for its position `k`, with more `_` in front while that is taken.
    fn dimension_names(&mut self, piece: &Piece) -> Vec<String> {
        let bindings = self.bindings();
        let stand_in = |at: usize| {
            let mut name = format!("_{at}");
            while bindings.find(&name).is_some() {
                name.insert(0, '_');
            }
            name
        };
        let names = piece.dimensions.iter().enumerate();
        names.map(|(at, name)| if name.is_empty() { stand_in(at) } else { name.to_string() }).collect()
    }

    fn piece(&mut self) -> Result<Piece<'a>, Error> {
        let mut piece = Piece::default();
        if self.lexer.token != Token::Sign(":") {
            piece.space = self.space(&mut piece)?;
        }
        if self.eat(":")? && !matches!(self.lexer.token, Token::Sign(";" | "}")) {
            piece.conditions.push(self.formula()?);
        }
        Ok(piece)
    }

    fn space(&mut self, piece: &mut Piece<'a>) -> Result<Space, Error> {
        self.nested(false, |parser| {
            let first = parser.tuple(piece)?;
            Ok(if parser.eat("->")? { vec![first, parser.tuple(piece)?] } else { vec![first] })
        })
    }

    fn tuple(&mut self, piece: &mut Piece<'a>) -> Result<Tuple, Error> {
        let (mut tuple, before) = (Tuple::default(), piece.dimensions.len());
        if let Token::Name(_) = self.lexer.token {
            tuple.name = self.name()?.into();
            if tuple.name == "rat" && self.lexer.token == Token::Sign(":") {
                return Err(self
                    .lexer
                    .error(self.lexer.start, "rational sets are not supported; all points are integers"));
            }
        }
        self.expect("[")?;
        if matches!(
            (self.lexer.token, self.lexer.peek()),
            (Token::Sign("["), _) | (Token::Name(_), Some(Token::Sign("[")))
        ) {
            tuple.inner = self.space(piece)?;
        } else if self.lexer.token != Token::Sign("]") {
            self.dimension(piece)?;
            while self.eat(",")? {
                self.dimension(piece)?;
            }
        }
        self.expect("]").map(|()| Tuple { len: piece.dimensions.len() - before, ..tuple })
    }

    /// A new name, `*`, a value, a range `first:last`, or a new name `=` one of those.
    fn dimension(&mut self, piece: &mut Piece<'a>) -> Result<(), Error> {
        let name = match (self.lexer.token, self.lexer.peek()) {
            (Token::Name(name), _) if is_no_integer(name) && self.bindings().find(name).is_none() => {
                return Err(self
                    .lexer
                    .error(self.lexer.start, format!("to isl, `{name}` is a value that is no integer")));
            }
            (Token::Name(name), Some(Token::Sign("," | "]" | "="))) if self.bindings().find(name).is_none() => {
                self.name()?
            }
            _ => "",
        };
        let var = self.declare(name);
        piece.dimensions.push(name);
        if name.is_empty() && self.eat("*")? || !name.is_empty() && !self.eat("=")? {
            return Ok(());
        }
        self.value_or_range(var, &mut piece.conditions)
    }

    fn value_or_range(&mut self, var: Var, conditions: &mut Vec<Formula>) -> Result<(), Error> {
        let first = self.range_end()?;
        let last = if self.eat(":")? {
            self.range_end()?
        } else {
            Some(first.clone().ok_or_else(|| self.lexer.expected("a name or a term"))?)
        };
        conditions.extend(first.map(|(first, below)| (var * below).at_least(first)));
        conditions.extend(last.map(|(last, below)| (var * below).at_most(last)));
        if self.bindings().declared > var.index() + 1 {
            return Err(self.lexer.error(self.lexer.start, "a tuple cannot hold `exists`"));
        }
        Ok(())
    }

    fn range_end(&mut self) -> Result<Option<(Term, Int)>, Error> {
        let is_open = matches!(self.lexer.token, Token::Sign(":" | "," | "]"));
        if is_open { Ok(None) } else { self.fraction(Self::sum).map(Some) }
    }
}
