//! Changes that remove a fault. A hint is shown only after the function has been walked and judged again with it.
//!
//! If `j` and `s` are at fault, where `s` is only added to, the directive is tried with `private(j) reduction(+:s)`.
//! A variable that is still at fault moves on to its next clause. Lengths, permutations and sizes are searched.

use super::{Outcome, Problem, each_root, is_root};
use crate::c::flow::{Choices, File, FrameId, FrameKind, Learnt, Table, TeamKind, Trace};
use crate::c::ir::{
    Among, Directive, Expr, ExprKind, Form, Function, Integer, Item, Node, Reducer, Sharing, StmtKind, SymbolId,
    Transform,
};
use crate::c::report::Rule;
use omega::Solver;
use std::collections::BTreeMap;

/// The largest `safelen` that is tried, and the most loops whose permutations are.
const LONGEST: i64 = 1 << 20;
const MAX_PERMUTED: usize = 5;

/// A root in every walk alike: its first token, and how many frames are around it.
pub type Site = (usize, usize);

pub fn site(trace: &Trace, root: FrameId) -> Site {
    (trace.frames[root].span.first, trace.around(Some(root)).count())
}

struct Trial<'t, 'u> {
    file: File<'u>,
    function: &'u Function,
    choices: &'t Choices,
    learnt: &'t Learnt,
    solver: &'t mut Solver,
    root: Site,
    /// The first token of the construct that is blamed.
    owner: usize,
    found: &'t Outcome,
}

/// A change that has been tried.
pub struct Hint {
    pub text: String,
    /// The token of the directive to change, with the new clauses and the variables that leave the old ones.
    pub edit: Option<(usize, String, Vec<String>)>,
}

impl From<String> for Hint {
    fn from(text: String) -> Hint {
        Hint { text, edit: None }
    }
}

/// The hints for the problems that one construct is blamed for. They count towards the solver's present question.
pub fn hints(
    file: File,
    function: &Function,
    (choices, learnt): (&Choices, &Learnt),
    (root, owner): (Site, usize),
    found: &Outcome,
    solver: &mut Solver,
) -> Vec<Hint> {
    if solver.spend(function.body.span.last - function.body.span.first).is_err() {
        return Vec::new();
    }
    let holder = file.unit.functions.iter().filter(|it| it.body.span.holds(owner));
    let directives = holder
        .flat_map(|it| Node::Stmt(&it.body).statements())
        .filter_map(|it| if let StmtKind::Directive(it, _) = &it.kind { Some(&**it) } else { None });
    let stack = Vec::from_iter(
        directives
            .skip_while(|it| it.span.first != owner)
            .zip(owner..)
            .take_while(|(it, token)| it.span.first == *token)
            .map(|it| it.0),
    );
    let Some(top) = stack.first() else { return Vec::new() };
    let mut trial = Trial { file, function, choices, learnt, solver, root, owner, found };
    let (clauses, safelen) = (trial.clauses(top), trial.safelen(top));
    let transformed = stack.iter().find_map(|directive| trial.transformation(directive));
    let reassociated = stack.iter().any(|it| matches!(it.form, Form::Transform(_))).then(|| trial.reassociation());
    [clauses, safelen, transformed, reassociated.flatten(), trial.condition()].into_iter().flatten().collect()
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn number(value: i64, like: &Directive) -> Expr {
    Expr { kind: ExprKind::Integer(value.into()), ty: Integer::new(64, true).into(), span: like.span }
}

impl<'t> Trial<'t, '_> {
    fn own(&self) -> impl Iterator<Item = &'t Problem> + use<'t> {
        let owner = self.owner;
        self.found.problems.iter().filter(move |problem| problem.owner == owner)
    }

    /// The problems that are left under other choices, unless those bring a new fault or obstacle.
    fn attempt(&mut self, mut choices: Choices) -> Option<Vec<Problem>> {
        let (root, mut results) = (self.root, Vec::new());
        // A league or a device around the root has a say in what becomes of its variables.
        let is_ours = |trace: &Trace, id: FrameId| {
            let frame = &trace.frames[id];
            let is_wider =
                frame.team_kind() == Some(TeamKind::League) || matches!(frame.kind, FrameKind::Device { .. });
            let holds_root = || (id..frame.end.frames).any(|inner| site(trace, inner) == root);
            is_root(trace, id) && (site(trace, id) == root || (is_wider && holds_root()))
        };
        each_root(
            self.file,
            self.function,
            (&mut choices, &mut self.learnt.clone()),
            self.solver,
            &is_ours,
            &mut |judge| {
                (judge.is_trial, judge.known) = (true, self.found.problems.iter().map(|it| it.name.clone()).collect());
                judge.judge()
            },
            &mut |_, all| results = all,
        );
        let (_, mut outcome, Some(())) = results.pop()? else { return None };
        let wider = results.into_iter().flat_map(|(_, outcome, _)| outcome.problems);
        outcome.problems.extend(wider.filter(|new| self.found.problems.iter().any(|old| old.name == new.name)));
        let is_known =
            |new: &Problem| new.evidence.is_none() || self.found.problems.iter().any(|old| old.name == new.name);
        (outcome.obstacles.len() <= self.found.obstacles.len() && outcome.problems.iter().all(is_known))
            .then_some(outcome.problems)
    }

    fn edited(&mut self, edit: Directive) -> Option<Vec<Problem>> {
        self.attempt(Choices { edit: Some(edit), ..self.choices.clone() })
    }

    /// Whether an edit leaves nothing wrong with the order of the accesses to any array.
    fn puts_in_order(&mut self, edit: Directive) -> bool {
        let (symbols, owner) = (&self.file.unit.symbols, self.owner);
        let is_of_order = |it: &Problem| it.owner == owner && matches!(it.rule, Rule::Race | Rule::Reorder);
        let is_of_array = |it: &Problem| is_of_order(it) && it.symbol.is_none_or(|id| !symbols[id].ty.is_scalar());
        let matters: &dyn Fn(&Problem) -> bool = if self.own().any(is_of_array) { &is_of_array } else { &is_of_order };
        self.own().any(matters) && self.edited(edit).is_some_and(|left| !left.iter().any(matters))
    }

    /// The clauses to try for a variable, the likeliest first.
    fn candidates(&self, directive: &Directive, symbol: SymbolId) -> Vec<Sharing> {
        let (is_loop, is_shared) = match directive.form {
            Form::Loop { among, .. } => (true, !matches!(among, Among::Nobody | Among::Nearest)),
            _ => (false, true),
        };
        let private = |copies_in, copies_out| Sharing::Private { copies_in, copies_out };
        let is_bare = matches!(directive.form, Form::Loop { among: Among::Teams, .. }) && !directive.makes_team();
        let reductions = Reducer::ALL.into_iter().filter(|_| {
            !is_bare && directive.form != Form::Single && self.file.unit.symbols[symbol].ty.element().is_arithmetic()
        });
        let reductions = reductions.filter(|it| self.found.updates.contains(&(symbol, *it))).map(Sharing::Reduction);
        let present = directive.clauses.items.iter().find(|item| item.symbol == symbol).map(|item| item.sharing);
        let copies = [
            (true, private(false, false)),
            (is_shared && present.is_some(), private(true, false)),
            (is_loop || directive.form == Form::Sections, private(false, true)),
        ];
        reductions
            .chain(copies.into_iter().filter(|it| it.0).map(|it| it.1))
            .filter(|it| Some(*it) != present)
            .collect()
    }

    fn clauses(&mut self, directive: &Directive) -> Option<Hint> {
        let symbols = &self.file.unit.symbols;
        if !(directive.makes_team() || matches!(directive.form, Form::Loop { .. } | Form::Sections | Form::Single)) {
            return None;
        }
        // A copy of a global array would be legal only by an assumption that nothing else reads it.
        let suits = |id: &SymbolId| {
            symbols[*id].life.holds(self.owner)
                && !symbols[*id].is_per_thread
                && (symbols[*id].ty.is_scalar() || !symbols[*id].is_lasting())
        };
        let mut open: BTreeMap<SymbolId, Vec<Sharing>> = self
            .own()
            .filter(|it| it.evidence.is_some() || it.rule == Rule::Race || self.found.obstacles.is_empty())
            .filter_map(|it| it.symbol)
            .filter(suits)
            .map(|id| (id, self.candidates(directive, id)))
            .collect();
        loop {
            open.retain(|_, candidates| !candidates.is_empty());
            if open.is_empty() {
                return None;
            }
            let mut edit = directive.clone();
            edit.clauses.items.retain(|item| !open.contains_key(&item.symbol));
            let is_listed = |id: &SymbolId| {
                directive.clauses.shared.contains(id) || directive.clauses.items.iter().any(|it| it.symbol == *id)
            };
            let replaces = open.keys().any(is_listed);
            edit.clauses.items.extend(open.iter().map(|(symbol, all)| Item::new(*symbol, all[0])));
            let left = self.edited(edit);
            let fails = |id: SymbolId| left.as_ref().is_none_or(|left| left.iter().any(|it| it.symbol == Some(id)));
            if open.keys().any(|id| fails(*id)) {
                for (_, candidates) in open.iter_mut().filter(|(id, _)| fails(**id)) {
                    candidates.remove(0);
                }
                continue;
            }
            let copies = [(false, false), (false, true), (true, false)];
            let copies = copies.into_iter().map(|(copies_in, copies_out)| Sharing::Private { copies_in, copies_out });
            let clauses = copies.chain(Reducer::ALL.map(Sharing::Reduction)).filter_map(|sharing| {
                let names =
                    Vec::from_iter(open.iter().filter(|(_, all)| all[0] == sharing).map(|(id, _)| &symbols[*id].name));
                (!names.is_empty()).then_some((sharing, names))
            });
            let texts = clauses.map(|(sharing, names)| match sharing {
                Sharing::Private { copies_in: true, .. } => format!("firstprivate({})", list(names)),
                Sharing::Private { copies_out: true, .. } => format!("lastprivate({})", list(names)),
                Sharing::Private { .. } => format!("private({})", list(names)),
                Sharing::Reduction(reducer) => format!("reduction({}:{})", reducer.spelling(), list(names)),
            });
            let text = texts.collect::<Vec<_>>().join(" ");
            let hint =
                if replaces { format!("use `{text}` in place of the present clause") } else { format!("add `{text}`") };
            let moved = open.keys().filter(|id| is_listed(id)).map(|id| symbols[*id].name.clone()).collect();
            return Some(Hint { text: hint, edit: Some((directive.span.first, text, moved)) });
        }
    }

    fn safelen(&mut self, directive: &Directive) -> Option<Hint> {
        let given = directive.clauses.safelen.as_ref().and_then(|it| it.constant()?.to_i64());
        let (mut legal, mut illegal) = (1, given.filter(|it| *it <= LONGEST).unwrap_or(LONGEST));
        while legal + 1 < illegal && matches!(directive.form, Form::Loop { is_simd: true, .. }) {
            let (length, mut edit) = ((2 * legal).min((legal + illegal) / 2), directive.clone());
            edit.clauses.safelen = Some(number(length, directive));
            *if self.puts_in_order(edit) { &mut legal } else { &mut illegal } = length;
        }
        let clause = format!("safelen({legal})");
        let is_on_scalar = |it: &Problem| it.symbol.is_some_and(|id| self.file.unit.symbols[id].ty.is_scalar());
        // The search may have ended at its own bound, or at a limit.
        let is_most = illegal < LONGEST && self.solver.spend(1).is_ok();
        let claim = match (is_most, self.own().any(is_on_scalar) && !self.own().all(is_on_scalar)) {
            (true, false) => "is the most that is legal",
            (true, true) => "is the most that the arrays allow",
            (false, false) => "is legal",
            (false, true) => "is enough for the arrays",
        };
        (legal > 1).then(|| Hint {
            text: format!("`{clause}` {claim}"),
            edit: Some((directive.span.first, clause, Vec::new())),
        })
    }

    fn transformation(&mut self, directive: &Directive) -> Option<Hint> {
        let Form::Transform(transform) = &directive.form else { return None };
        let given: Vec<i64> = transform.arguments().iter().map(|it| it.constant()?.to_i64()).collect::<Option<_>>()?;
        let (clause, variants) = match transform {
            Transform::Interchange(_) if given.len() <= MAX_PERMUTED => ("permutation", permutations(&given)),
            Transform::Tile(_) | Transform::Stripe(_) => ("sizes", sizes_near(&given)),
            _ => return None,
        };
        let edit = |values: &[i64]| Directive {
            form: Form::Transform(transform.with(values.iter().map(|it| number(*it, directive)).collect())),
            ..directive.clone()
        };
        let found = variants.into_iter().find(|values| self.puts_in_order(edit(values)))?;
        let clause = format!("{clause}({})", list(found));
        Some(Hint {
            text: format!("`{clause}` would be legal"),
            edit: Some((directive.span.first, clause, Vec::new())),
        })
    }

    fn reassociation(&mut self) -> Option<Hint> {
        let is_of_order = |it: &Problem| it.rule == Rule::Reorder;
        let choices = Choices { reassociates: true, ..self.choices.clone() };
        let helps = !self.choices.reassociates
            && self.own().any(is_of_order)
            && !self.attempt(choices)?.iter().any(is_of_order);
        helps.then(|| "only updates by one operator change places; `--reassociate` allows that".to_owned().into())
    }

    fn condition(&mut self) -> Option<Hint> {
        let (found, own) = (self.found, Vec::from_iter(self.own()));
        found.conditions.iter().find_map(|text| {
            let left = self.attempt(Choices {
                assumed: [&self.choices.assumed[..], std::slice::from_ref(text)].concat(),
                ..self.choices.clone()
            })?;
            let gone = Vec::from_iter(
                own.iter()
                    .filter(|old| left.iter().all(|new| new.name != old.name))
                    .map(|old| format!("`{}`", old.name)),
            );
            let what = if left.is_empty() && found.obstacles.is_empty() {
                "it is legal".into()
            } else {
                format!("{} is safe", list(&gone))
            };
            let claim = match Table::parse(text) {
                Some((Table::Distinct, name)) => format!("`{name}` has no repeats"),
                Some((Table::Sorted, name)) => format!("`{name}` never decreases"),
                None => format!("`{text}`"),
            };
            (!gone.is_empty()).then(|| format!("{what} if {claim}; `--assume \"{text}\"` says so").into())
        })
    }
}

/// The other orders of some loops, the nearest first.
fn permutations(given: &[i64]) -> Vec<Vec<i64>> {
    let extend = |orders: Vec<Vec<i64>>, next| {
        orders.iter().flat_map(|it| (0..=it.len()).map(move |at| [&it[..at], &[next], &it[at..]].concat())).collect()
    };
    let mut orders: Vec<Vec<i64>> = (1..=given.len() as i64).fold(vec![Vec::new()], extend);
    orders.retain(|order| !order.is_sorted() && order != given);
    orders.sort_by_cached_key(|order| order.iter().zip(given).filter(|(a, b)| a != b).count());
    orders
}

/// Sizes with one a little changed, and then with some loops left whole.
fn sizes_near(sizes: &[i64]) -> Vec<Vec<i64>> {
    let with = |at: usize, size: i64| [&sizes[..at], &[size], &sizes[at + 1..]].concat();
    let near = (1..=4)
        .flat_map(|change| [-change, change])
        .flat_map(|change| (0..sizes.len()).map(move |at| (at, sizes[at].saturating_add(change))));
    let whole = (0..sizes.len())
        .map(|at| with(at, 1))
        .chain((2..sizes.len()).map(|count| [&vec![1; count], &sizes[count..]].concat()));
    let all = near.filter(|(_, size)| *size > 1).map(|(at, size)| with(at, size)).chain(whole);
    all.filter(|list| list != sizes && list.iter().any(|size| *size > 1)).collect()
}
