//! Tells a race in a few sentences: who touches what, and what would have ordered them.
//!
//! "When N = 129, instance 0 writes z[127] in `put` at i = 127, and instance 1 writes it in `put` at i = 0."
//! That much is the witness. The remedy that follows is a guess from the shape of the kernel.

use super::findings::{Flaw, Kind, Point, Race};
use crate::encode::{Class, Fences, Question};
use crate::model::{Action, Launch, Op, Scope};
use omega::{Int, Var};

/// What the two accesses lack, and the same in words.
type Remedy = (Flaw, String);

pub(crate) fn remedy(launch: &Launch, classes: &[Class], question: Question, fences: &mut Fences) -> Remedy {
    let [x, y] = question.ops;
    let (first, second) = (&launch.ops[x], &launch.ops[y]);
    let (a, b) = (&first.name, &second.name);
    let no_fence = Flaw::NoFence([a.clone(), b.clone()]);
    if question.is_within && x == y {
        let words =
            format!("Two lanes of the store `{a}` collide. Give each lane an element of its own, or mask all but one.");
        (Flaw::LanesCollide, words)
    } else if question.is_within && second.after.contains(a) {
        (no_fence, format!("No fence stands between `{a}` and `{b}`, and `After` orders only equal lanes."))
    } else if question.is_within {
        (no_fence, format!("No fence stands between `{a}` and `{b}`. A fence there would order them."))
    } else if first.is_atomic() && second.is_atomic() && !first.includes(second) {
        let words = "Both are atomic, but the scope `cta` does not reach another instance. The scope `gpu` would.";
        (Flaw::NarrowScope(if first.scope == Scope::Cta { a } else { b }.clone()), words.into())
    } else if first.is_atomic() && second.is_atomic() {
        (Flaw::Torn, "Both are atomic, but they differ in address or width, so one can tear the other.".into())
    } else {
        weak_link(launch, classes, [x, y], fences).unwrap_or_else(|| unordered(launch, first, second))
    }
}

/// The remedy where no atomics try to order two instances.
fn unordered(launch: &Launch, first: &Op, second: &Op) -> Remedy {
    if first.is_atomic() || second.is_atomic() {
        let (plain, atomic) = if first.is_atomic() { (second, first) } else { (first, second) };
        let words =
            format!("`{}` is atomic, but `{}` is not. They would not race if both were.", atomic.name, plain.name);
        return (Flaw::NotAtomic(plain.name.clone()), words);
    }
    let is_tiled = |op: &Op| launch.parts(op.index.variables()).first().is_some_and(|part| *part < Var::at(3));
    let both_store = first.action == second.action;
    let is_read_first = |op: &Op| op.action == Action::Load && op.tensor == second.tensor && op.index == second.index;
    let is_update = second.action == Action::Store
        && first.index == second.index
        && launch.ops.iter().take_while(|op| op.name != second.name).any(is_read_first);
    let (flaw, words) = match (is_tiled(first) || is_tiled(second), both_store) {
        (false, _) if is_update => {
            (Flaw::PlainUpdate, "The element is updated by a plain load and store. An atomic would make that one step.")
        }
        (false, true) => {
            (Flaw::SameElement, "Give each instance an element of its own, or let only one of them store.")
        }
        (true, true) => {
            (Flaw::Overlap, "The instances' ranges overlap. Make them disjoint, by the address or by the mask.")
        }
        (_, false) => (
            Flaw::NoHandover,
            "Nothing makes one instance wait for the other. Keep their ranges disjoint, or hand the data over \
             by a release and an acquire.",
        ),
    };
    (flaw, words.into())
}

/// A flaw in the atomics that seem meant to order two operations: one listed after either, one before the other.
fn weak_link(launch: &Launch, classes: &[Class], [x, y]: [usize; 2], fences: &mut Fences) -> Option<Remedy> {
    let is_signal = |op: &Op| op.is_tracked() && op.action != Action::Load && (op.until.is_none() || op.changes());
    let is_receiver = |op: &Op| op.until.is_some() || (op.is_tracked() && op.result.is_some());
    let ops = &launch.ops;
    let link = |from: usize, to: usize| {
        let receivers = Vec::from_iter((0..to).rev().filter(|at| is_receiver(&ops[*at])));
        (from + 1..ops.len()).filter(|at| is_signal(&ops[*at])).find_map(|signal| {
            let receiver = receivers.iter().find(|at| ops[**at].tensor == ops[signal].tensor)?;
            Some((from, to, signal, *receiver))
        })
    };
    let (from, to, signal, receiver) = link(x, y).or_else(|| link(y, x))?;
    let name = |op: usize| &ops[op].name;
    let subject = |op: usize| if signal == receiver { "it".into() } else { format!("`{}`", name(op)) };
    let no_fence = |x: usize, y: usize| {
        (
            Flaw::NoFence([x, y].map(|op| name(op).clone())),
            format!("no fence stands between `{}` and `{}`", name(x), name(y)),
        )
    };
    let (sending, receiving) = (name(signal).clone(), name(receiver).clone());
    let (flaw, words) = match () {
        () if !ops[receiver].is_atomic() => (
            Flaw::PlainPoll(receiving),
            format!("`{}` polls with a plain load, which acquires nothing", name(receiver)),
        ),
        () if !ops[signal].releases() => (Flaw::NoRelease(sending), format!("{} does not release", subject(signal))),
        () if !ops[receiver].acquires() => {
            (Flaw::NoAcquire(receiving), format!("{} does not acquire", subject(receiver)))
        }
        () if let Some(op) = [signal, receiver].into_iter().find(|op| ops[*op].scope == Scope::Cta) => {
            (Flaw::NarrowScope(name(op).clone()), format!("{} has the scope `cta`", subject(op)))
        }
        () if !fences.between(launch, from, signal) => no_fence(from, signal),
        () if !fences.between(launch, receiver, to) => no_fence(receiver, to),
        () if matches!(classes[receiver], Class::Open(_)) => {
            (Flaw::Untraced(receiving), format!("what `{}` reads cannot be traced to a write", name(receiver)))
        }
        () => (Flaw::TooEarly(receiving), "in this run the one does not read what the other wrote".into()),
    };
    let link = if signal == receiver {
        format!("`{}`", name(signal))
    } else {
        format!("`{}` and `{}`", name(signal), name(receiver))
    };
    Some((flaw, format!("{link} could have ordered them, but {words}.")))
}

fn list(values: &[(String, Int)]) -> String {
    Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

/// What evaluation has confirmed of a race.
pub(crate) struct Facts {
    pub params: Vec<(String, Int)>,
    pub points: [Point; 2],
    pub byte: Int,
    pub writes: [bool; 2],
    pub is_definite: bool,
}

/// The race between two confirmed points.
pub(crate) fn tell(
    launch: &Launch,
    ops: [usize; 2],
    (flaw, remedy): Remedy,
    Facts { params, points, byte, writes, is_definite }: Facts,
) -> Race {
    let tensor = launch.tensor(ops[0]);
    let axes = 1 + launch.grid.iter().rposition(|extent| *extent != 1.into()).unwrap_or(0);
    let deed = |side: usize, subject: String, object: &str| {
        let Point { op, lanes, loops, results, .. } = &points[side];
        let used = Vec::from_iter(launch.parts(launch.footprint(ops[side])).into_iter().map(|part| launch.name(part)));
        let results = results.iter().filter(|(name, _)| used.contains(&&name[..]));
        let values = Vec::from_iter(loops.iter().chain(lanes).chain(results).cloned());
        let place = if values.is_empty() { String::new() } else { format!(" at {}", list(&values)) };
        format!("{subject} {} {object} in `{op}`{place}", if writes[side] { "writes" } else { "reads" })
    };
    let instance = |side: usize| {
        let pid = Vec::from_iter(points[side].pid[..axes].iter().map(Int::to_string)).join(", ");
        if axes == 1 { format!("instance {pid}") } else { format!("instance ({pid})") }
    };
    let element = format!("{}[{}]", tensor.name, byte.div_floor(&tensor.elem_size.into()).unwrap_or_default());
    let opening = if params.is_empty() { "In one run".into() } else { format!("When {}", list(&params)) };
    let other = if points[0].pid == points[1].pid { "the same instance".into() } else { instance(1) };
    let caveat =
        if is_definite { "" } else { " This run relies on a value that is not known, so it may be a false alarm." };
    let explanation =
        format!("{opening}, {}, and {}. {remedy}{caveat}", deed(0, instance(0), &element), deed(1, other, "it"));
    let kind = match writes {
        [true, true] => Kind::WriteAfterWrite,
        [true, false] => Kind::ReadAfterWrite,
        [false, _] => Kind::WriteAfterRead,
    };
    Race { points, params, kind, tensor: tensor.name.clone(), byte, is_definite, explanation, flaw }
}
