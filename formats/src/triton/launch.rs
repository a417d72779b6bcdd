//! Writes a kernel's launch in the format that `race` reads.

use crate::json::{Number, Pairs};
use crate::problem::launch::{ACTIONS, ATOMIC_ACCESSES, SCOPES, SEMANTICS};
use race::triton::Reading;
use race::{Init, Launch, OpListing, TensorListing};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Written<'a> {
    name: &'a str,
    params: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assume: Option<String>,
    grid: Vec<String>,
    lanes: Pairs<Number>,
    loops: Pairs<String>,
    r#let: Pairs<String>,
    tensors: Pairs<Pairs<Value>>,
    ops: Vec<Pairs<Value>>,
    fences: Vec<[&'a str; 2]>,
}

pub fn file<'a>(reading: &'a Reading, launch: &'a Launch) -> Written<'a> {
    let (listing, ops) = (launch.listing(), launch.ops());
    let pairs =
        ops.iter().enumerate().flat_map(|(at, earlier)| ops[at + 1..].iter().map(move |later| [earlier, later]));
    Written {
        name: reading.name(),
        params: listing.params,
        assume: listing.assumption,
        grid: listing.grid,
        lanes: listing.lanes.into_iter().map(|(name, count)| (name, Number(count))).collect(),
        loops: Pairs(listing.loops),
        r#let: Pairs(listing.definitions),
        tensors: listing.tensors.iter().map(|it| (&it.name, tensor(it))).collect(),
        ops: listing.ops.iter().map(op).collect(),
        fences: pairs
            .filter(|[earlier, later]| reading.is_fenced(earlier, later))
            .map(|pair| pair.map(|op| op.name()))
            .collect(),
    }
}

/// The keys that say something.
fn stated<const N: usize>(pairs: [(&str, Value); N]) -> Pairs<Value> {
    pairs.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([])).collect()
}

fn word<T: PartialEq>(words: &[(&'static str, T)], meaning: &T) -> Option<&'static str> {
    words.iter().find(|(_, it)| it == meaning).map(|(word, _)| *word)
}

fn tensor(tensor: &TensorListing) -> Pairs<Value> {
    // Contents have been cut to their width, which is 64 bits at most.
    let init = match &tensor.init {
        Some(Init::Every(value)) => json!(value.to_i64()),
        Some(Init::List(values)) => values.iter().map(|value| json!(value.to_i64())).collect(),
        _ => Value::Null,
    };
    stated([("ElemSize", json!(tensor.elem_size)), ("Length", json!(tensor.length)), ("Init", init)])
}

fn op(op: &OpListing) -> Pairs<Value> {
    let (action, is_await) = (word(&ACTIONS, &op.action), op.until.is_some());
    let kind = word(&ATOMIC_ACCESSES, &op.action).filter(|_| op.atomicity.is_some()).or(action);
    let consumes = op.consumed.iter().map(|(name, lanes)| json!({"Op": name, "Lanes": Pairs(lanes.clone())}));
    stated([
        ("Name", json!(op.name)),
        ("Op", json!(if is_await { Some("await") } else { kind })),
        ("Poll", json!(action.filter(|_| is_await))),
        ("At", json!(op.element)),
        ("Offset", json!(Some(op.offset).filter(|offset| *offset != 0))),
        ("Width", json!(op.width)),
        ("Lanes", json!(op.lanes)),
        ("Loops", json!(op.loops)),
        ("Mask", json!(op.mask)),
        ("Compare", json!(op.compare)),
        ("Value", json!(op.value)),
        ("Result", json!(op.result)),
        ("Until", json!(op.until)),
        ("Sem", json!(op.atomicity.and_then(|(semantics, _)| word(&SEMANTICS, &semantics)))),
        ("Scope", json!(op.atomicity.and_then(|(_, scope)| word(&SCOPES, &scope)))),
        ("After", json!(op.after)),
        ("Consumes", consumes.collect()),
    ])
}
