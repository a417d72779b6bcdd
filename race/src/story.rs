//! Tells a race in a few sentences: who touches what, and what would have ordered them.

use crate::classify::Class;
use crate::order::Fences;
use crate::question::Question;
use crate::{Action, Kind, Launch, Op, Point, Race, Scope};
use omega::Int;

/// What the two accesses lack.
pub(crate) struct Reason(String);

impl Reason {
    pub fn of(
        launch: &Launch,
        classes: &[Class],
        Question { ops: [x, y], is_within }: Question,
        fences: &mut Fences,
    ) -> Reason {
        let (first, second) = (&launch.ops[x], &launch.ops[y]);
        let (a, b) = (&first.name, &second.name);
        Reason(match (is_within, first.is_atomic() && second.is_atomic()) {
            (true, _) if x == y => format!("Two lanes of the store `{a}` collide. Give each lane an element of its own, or mask all but one."),
            (true, _) if second.after.contains(a) => format!("No fence stands between `{a}` and `{b}`, and `After` orders only equal lanes. A fence there would order them."),
            (true, _) => format!("No fence stands between `{a}` and `{b}`. A fence there would order them."),
            (false, true) if !first.includes(second) => "Both are atomic, but the scope `cta` does not reach another instance. The scope `gpu` would.".into(),
            (false, true) => "Both are atomic, but they differ in address or width, so one can tear the other.".into(),
            (false, false) => weak_link(launch, classes, [x, y], fences).unwrap_or_else(|| {
                "Nothing orders the two instances here. That takes a fence and a release after one access, and an acquire that reads it and a fence before the other.".into()
            }),
        })
    }
}

/// A flaw in the atomics that seem meant to order two operations: one listed after either, one before the other.
fn weak_link(launch: &Launch, classes: &[Class], [x, y]: [usize; 2], fences: &mut Fences) -> Option<String> {
    let is_signal = |op: &Op| op.is_tracked() && !(op.until.is_some() && op.action == Action::Add);
    let is_receiver = |op: &Op| op.until.is_some() || (op.is_tracked() && op.result.is_some());
    let ops = &launch.ops;
    let (from, to, signal, receiver) = [(x, y), (y, x)].into_iter().find_map(|(from, to)| {
        let mut pairs = (from + 1..ops.len())
            .filter(|at| is_signal(&ops[*at]))
            .flat_map(|signal| (0..to).rev().map(move |receiver| (from, to, signal, receiver)));
        pairs
            .find(|(.., signal, receiver)| is_receiver(&ops[*receiver]) && ops[*signal].tensor == ops[*receiver].tensor)
    })?;
    let name = |op: usize| &ops[op].name;
    let flaw = match () {
        () if !ops[receiver].is_atomic() => {
            format!("`{}` polls with a plain load, which acquires nothing", name(receiver))
        }
        () if !ops[signal].releases() => format!("`{}` does not release", name(signal)),
        () if !ops[receiver].acquires() => format!("`{}` does not acquire", name(receiver)),
        () if let Some(op) = [signal, receiver].into_iter().find(|op| ops[*op].scope == Scope::Cta) => {
            format!("`{}` has the scope `cta`", name(op))
        }
        () if !fences.between(launch, from, signal) => {
            format!("no fence stands between `{}` and `{}`", name(from), name(signal))
        }
        () if !fences.between(launch, receiver, to) => {
            format!("no fence stands between `{}` and `{}`", name(receiver), name(to))
        }
        () if matches!(classes[receiver], Class::Open(_)) => {
            format!("what `{}` reads cannot be traced to a write", name(receiver))
        }
        () => "in this run the one does not read what the other wrote".into(),
    };
    let link = if signal == receiver {
        format!("`{}`", name(signal))
    } else {
        format!("`{}` and `{}`", name(signal), name(receiver))
    };
    Some(format!("{link} could have ordered them, but {flaw}."))
}

fn list(values: &[(String, Int)]) -> String {
    Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

/// The race between two confirmed points.
pub(crate) struct Facts {
    pub params: Vec<(String, Int)>,
    pub points: [Point; 2],
    pub byte: Int,
    pub writes: [bool; 2],
    pub is_definite: bool,
}

pub(crate) fn tell(
    launch: &Launch,
    op: usize,
    Reason(reason): Reason,
    Facts { params, points, byte, writes, is_definite }: Facts,
) -> Race {
    let tensor = launch.tensor(op);
    let axes = 1 + launch.grid.iter().rposition(|extent| *extent != 1.into()).unwrap_or(0);
    let deed = |side: usize, subject: String, object: &str| {
        let Point { op, lanes, loops, results, .. } = &points[side];
        let place = Some(list(&[&loops[..], lanes, results].concat()))
            .filter(|it| !it.is_empty())
            .map_or(String::new(), |it| format!(" at {it}"));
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
        format!("{opening}, {}, and {}. {reason}{caveat}", deed(0, instance(0), &element), deed(1, other, "it"));
    let kind = match writes {
        [true, true] => Kind::WriteAfterWrite,
        [true, false] => Kind::ReadAfterWrite,
        [false, _] => Kind::WriteAfterRead,
    };
    Race { points, params, kind, tensor: tensor.name.clone(), byte, is_definite, explanation }
}
