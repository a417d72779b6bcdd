//! Finds changes that make directives legal. A hint is shown only after the nest has passed under it.
//!
//! If all that is broken is on `j` and `s`, where `j` is assigned before it is read and `s` is only added
//! to, the nest is tried again with `private(j) reduction(+:s)`. Lengths, permutations and sizes are searched.

use super::affine::FIRST_PARAM;
use super::clauses::{Reduction, Request, Transform};
use super::judge::{Case, Trial};
use super::sharing::{FirstUse, first_use, is_counter, is_scratch, operator, uses};
use super::tree::Layer;
use omega::{Formula, Limits, Outcome, Solver, System, Term, Var};
use std::collections::BTreeMap;

/// The largest `safelen` that is tried.
const LONGEST: i64 = 1 << 20;

/// An assumption is of use if it lets every loop run this long that could before.
const LONG_LOOP: i64 = 1000;

/// The work for each step towards a condition. One that takes more is too long to read, and delays the verdict.
const PROJECTION_STEPS: u64 = 5_000_000;

pub(super) fn find(case: &mut Case, trial: &Trial) -> Vec<String> {
    [clauses, safelen, permutation, sizes, condition].into_iter().filter_map(|hint| hint(case, trial)).collect()
}

fn passes(case: &mut Case, request: &Request) -> bool {
    case.attempt(request, true.into()).is_ok_and(|trial| trial.broken.is_empty())
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn clauses(case: &mut Case, trial: &Trial) -> Option<String> {
    let (mut request, region) = (case.request.clone(), &trial.region);
    let together = request.together.as_mut()?;
    let mut symbols: Vec<_> = trial.broken.iter().map(|broken| region.accesses[broken.accesses[0]].symbol).collect();
    symbols.sort_unstable();
    symbols.dedup();
    let mut added: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let mut replaces = false;
    for id in symbols {
        let symbol = &case.scope.function.symbols[id];
        replaces |=
            together.private.contains(&id) || together.reductions.iter().any(|reduction| reduction.symbol == id);
        together.reductions.retain(|reduction| reduction.symbol != id);
        let clause =
            if let Some(operator) = operator(region, id).filter(|_| !symbol.ty.layers.contains(&Layer::Pointer)) {
                together.reductions.push(Reduction { symbol: id, operator: operator.into(), section: Vec::new() });
                format!("reduction({operator}:")
            } else {
                if !symbol.ty.layers.is_empty() || first_use(region, id) != FirstUse::Assigned {
                    return None;
                }
                together.private.push(id);
                let is_read_later = !is_counter(region, id) && !is_scratch(&case.scope, id);
                // `lastprivate` keeps the value only if the last iteration surely assigns it.
                let depth = trial.keys.iter().map(|keys| keys.affected.len()).min()?;
                if is_read_later && !uses(region, id).any(|access| access.is_write && access.path.len() == depth) {
                    return None;
                }
                if is_read_later { "lastprivate(" } else { "private(" }.into()
            };
        added.entry(clause).or_default().push(&symbol.name);
    }
    let text =
        added.into_iter().map(|(clause, names)| format!("{clause}{})", list(names))).collect::<Vec<_>>().join(" ");
    passes(case, &request).then(|| {
        if replaces { format!("use `{text}` in place of the present clause") } else { format!("add `{text}`") }
    })
}

fn safelen(case: &mut Case, _: &Trial) -> Option<String> {
    let mut request = case.request.clone();
    let too_long = request.together.as_ref().filter(|it| it.is_in_step && it.collapse == 1)?.safelen.unwrap_or(LONGEST);
    let (mut legal, mut illegal) = (1, too_long);
    while legal + 1 < illegal {
        let length = (2 * legal).min((legal + illegal) / 2);
        request.together.as_mut()?.safelen = Some(length);
        *if passes(case, &request) { &mut legal } else { &mut illegal } = length;
    }
    (legal > 1).then(|| format!("`safelen({legal})` is the most that is legal"))
}

/// The first variant of some transformation under which the nest passes.
fn first_passing(case: &mut Case, variants: impl Fn(&Transform) -> Vec<Transform>) -> Option<Transform> {
    (0..case.request.transforms.len()).find_map(|at| {
        variants(&case.request.transforms[at].1).into_iter().find(|variant| {
            let mut request = case.request.clone();
            request.transforms[at].1 = variant.clone();
            passes(case, &request)
        })
    })
}

fn permutation(case: &mut Case, _: &Trial) -> Option<String> {
    let variants = |transform: &Transform| {
        let Transform::Interchange(wanted) = transform else { return Vec::new() };
        let count = if wanted.len() <= 5 { wanted.len() } else { 0 };
        let extend = |orders: Vec<Vec<usize>>, next| {
            orders
                .iter()
                .flat_map(|it| (0..=it.len()).map(move |at| [&it[..at], &[next], &it[at..]].concat()))
                .collect()
        };
        let mut orders: Vec<Vec<usize>> = (0..count).fold(vec![Vec::new()], extend);
        orders.retain(|order| !order.is_sorted() && order != wanted);
        orders.sort_by_key(|order| order.iter().zip(wanted).filter(|(a, b)| a != b).count());
        orders.into_iter().map(Transform::Interchange).collect()
    };
    let Transform::Interchange(order) = first_passing(case, variants)? else { return None };
    Some(format!("`permutation({})` would be legal", list(order.iter().map(|old| old + 1))))
}

fn sizes(case: &mut Case, _: &Trial) -> Option<String> {
    let variants = |transform: &Transform| {
        let (sizes, make): (_, fn(_) -> _) = match transform {
            Transform::Tile(sizes) => (sizes, Transform::Tile),
            Transform::Stripe(sizes) => (sizes, Transform::Stripe),
            _ => return Vec::new(),
        };
        let with = |at: usize, size: i64| [&sizes[..at], &[size], &sizes[at + 1..]].concat();
        let near = (1..=4)
            .flat_map(|change| [-change, change])
            .flat_map(|change| (0..sizes.len()).map(move |at| (at, sizes[at].saturating_add(change))));
        let untiled = (0..sizes.len())
            .map(|at| with(at, 1))
            .chain((2..sizes.len()).map(|count| [&vec![1; count], &sizes[count..]].concat()));
        let lists = near.filter(|(_, size)| *size > 1).map(|(at, size)| with(at, size)).chain(untiled);
        lists.filter(|list| list != sizes && list.iter().any(|size| *size > 1)).map(make).collect()
    };
    let (Transform::Tile(sizes) | Transform::Stripe(sizes)) = first_passing(case, variants)? else { return None };
    Some(format!("`sizes({})` would be legal", list(sizes)))
}

/// A condition on the parameters, for `--assume`.
fn condition(case: &mut Case, trial: &Trial) -> Option<String> {
    let (function, region) = (case.scope.function, &trial.region);
    // The user cannot choose the counters around the nest, so the condition must do for all their values.
    let is_size = |at: &usize| !case.scope.outer_counters.contains(&case.scope.params[*at]);
    let params: Vec<Var> = (0..case.scope.params.len()).filter(is_size).map(|at| Var::at(FIRST_PARAM + at)).collect();
    // Under a useful condition, the loops can still be long.
    let long = region.loops.iter().filter_map(|level| Some(level.last.as_ref()?.at_least(LONG_LOOP)));
    let long = Formula::all(long.filter(|it| *it != false.into())).and(region.context.clone());
    if !matches!(case.scope.solver.solve(&System::from(&long)), Outcome::Sat(_)) {
        return None;
    }

    let mut failures: Vec<Formula> = region.wishes.iter().map(|wish| !wish.clone()).collect();
    let mut solver = Solver::new(Limits::default().steps(PROJECTION_STEPS));
    failures.extend(illegal_sizes(trial, &mut solver));
    let names: Vec<&str> = std::iter::repeat_n("", FIRST_PARAM)
        .chain(case.scope.params.iter().map(|id| &function.symbols[*id].name[..]))
        .collect();
    failures.into_iter().find_map(|failure| {
        case.scope.solver.spend(1).ok()?;
        let failure = solver.project(&System::from(&failure), &params).ok()?;
        let pieces = match solver.gist(&!failure, &long).ok()? {
            Formula::Or(pieces) => pieces.to_vec(),
            Formula::Const(_) => return None,
            only => vec![only],
        };
        let request = case.request.clone();
        let mut texts: Vec<_> = pieces.iter().map(|piece| (piece.named(&names).to_string(), piece)).collect();
        texts.sort_by_key(|(text, _)| text.len());
        let reads_back = |text: &str, piece: &Formula| {
            Formula::parse(text, Spelt(&names))
                .is_ok_and(|read| read == *piece || read.named(&names).to_string() == text)
        };
        let (text, _) = texts.into_iter().find(|(text, piece)| {
            reads_back(text, piece) && case.attempt(&request, (*piece).clone()).is_ok_and(|it| it.broken.is_empty())
        })?;
        Some(format!("it is legal if `{text}`; `--assume \"{text}\"` says so"))
    })
}

/// The values of the parameters at which the broken pairs are broken, if they are all exact.
fn illegal_sizes(trial: &Trial, solver: &mut Solver) -> Option<Formula> {
    if trial.params.is_empty() || trial.broken.iter().any(|broken| broken.doubt.is_some()) {
        return None;
    }
    let pairs = trial.broken.iter().map(|it| (it.witness.src.site, it.witness.dst.site)).collect();
    let prepared = trial.program.prepare_with(solver).ok()?;
    let illegal = prepared.checker_with(solver).ask(|search| search.illegal_sizes(&trial.schedule, pairs)).ok()?;
    Some(illegal.substitute(|var| trial.params[var.index()].into()).and(trial.region.context.clone()))
}

/// The parameters by their C names, where only one has the name.
struct Spelt<'n>(&'n [&'n str]);

impl omega::Scope for Spelt<'_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let (first, last) =
            (self.0.iter().position(|other| *other == name), self.0.iter().rposition(|other| *other == name));
        first.filter(|_| first == last).map(|at| Var::at(at).into()).ok_or_else(String::new)
    }
}
