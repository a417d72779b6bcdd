//! Goes through the operations in order, and keeps what each name stands for.

use super::window::Window;
use super::{Binary, Event, Flow, Graph, Id, Kind, Node, Scope, View};
use crate::Error;
use crate::triton::syntax::{Element, Module, Operation, Site, Type, error};
use omega::Int;
use rustc_hash::FxHashMap;

/// The most work, at about a step for a token or a node. Calls are expanded, so a short text can need much.
const MAX_STEPS: usize = 8_000_000;
const MAX_NODES: usize = 500_000;

pub const BOOL: Element = Element::Int(1);
/// Holds any sum or difference of the kernel's own integers.
pub const WIDE: Element = Element::Int(127);

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Value {
    Tile(Id),
    Window(Window),
}

/// Why an operation cannot be read.
pub enum Fault {
    Malformed(String),
    /// A fault further in, which has its place.
    Placed(Error),
}

impl<T: Into<String>> From<T> for Fault {
    fn from(cause: T) -> Fault {
        Fault::Malformed(cause.into())
    }
}

pub type Read<T = Vec<Value>> = Result<T, Fault>;

pub struct Walk<'m, 'a> {
    pub module: &'m Module<'a>,
    pub functions: FxHashMap<&'a str, &'m Operation<'a>>,
    pub graph: Graph,
    pub names: FxHashMap<&'a str, Vec<Value>>,
    pub scope: usize,
    pub site: usize,
    /// The regions and calls that are open.
    pub nesting: usize,
    pub steps: usize,
}

impl<'m, 'a> Walk<'m, 'a> {
    pub fn spend(&mut self, steps: usize) -> Read<()> {
        self.steps += steps;
        match self.steps > MAX_STEPS || self.graph.nodes.len() > MAX_NODES {
            true => {
                Err(format!("the kernel is too large: with its calls expanded, it may have about {MAX_NODES} values")
                    .into())
            }
            false => Ok(()),
        }
    }

    /// Does the work of an operation, and places its faults.
    pub fn at<T>(&mut self, op: &Operation<'a>, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        // Triton loses the place of some operations. That of the one before is then the nearest.
        let before = || self.graph.sites.last().filter(|site| site.file.is_some() && !op.location.is_empty()).cloned();
        let site =
            self.module.site(&op.location).or_else(before).unwrap_or(Site { file: None, line: op.line, column: 0 });
        let outer = std::mem::replace(&mut self.site, self.graph.sites.len());
        let size = op.tokens.len() + op.result_count() + site.file.as_ref().map_or(0, |file| file.len() / 16);
        self.graph.sites.push(site);
        let done = self.spend(1 + size).and_then(|()| work(self));
        self.site = outer;
        done.map_err(|fault| match fault {
            Fault::Malformed(cause) => Fault::Placed(error(op.line, format!("`{}`: {cause}", op.name))),
            placed => placed,
        })
    }

    pub fn operation(&mut self, op: &'m Operation<'a>) -> Read<()> {
        self.at(op, |walk| {
            let mut values = walk.values(op)?.into_iter();
            if values.len() != op.result_count() {
                return Err(format!("it has {} results, and {} are named", values.len(), op.result_count()).into());
            }
            op.results
                .iter()
                .for_each(|(name, count)| _ = walk.names.insert(name, values.by_ref().take(*count).collect()));
            Ok(())
        })
    }

    fn values(&mut self, op: &'m Operation<'a>) -> Read {
        match op.name {
            "tt.reduce" | "tt.scan" | "tt.map_elementwise" => self.combination(op),
            _ if op.is_generic => self.unknown(op),
            "scf.if" => self.branch(op),
            "scf.for" => self.counted_loop(op),
            "scf.while" => self.while_loop(op),
            "tt.call" => self.call(op),
            _ if !op.regions.is_empty() => self.unknown(op),
            _ => {
                let readers = [Self::arithmetic, Self::tile, Self::window, Self::memory];
                let known = readers.into_iter().find_map(|read| read(self, op).transpose());
                known.unwrap_or_else(|| self.unknown(op))
            }
        }
    }

    pub fn value(&mut self, name: &str) -> Read<Value> {
        let (stem, position) = name.split_once('#').map_or((name, Some(0)), |(stem, at)| (stem, at.parse().ok()));
        let found = self.names.get(stem).zip(position).and_then(|(values, at)| values.get(at));
        let value = found.cloned().ok_or_else(|| format!("`%{name}` is not defined"))?;
        if let Value::Tile(node) = value {
            self.graph.nodes[node].is_used = true;
        }
        Ok(value)
    }

    pub fn named(&mut self, names: &[&str]) -> Read {
        names.iter().map(|name| self.value(name)).collect()
    }

    /// The operands of an operation that takes no window.
    pub fn tiles(&mut self, op: &Operation) -> Read<Vec<Id>> {
        self.named(&op.operands())?.into_iter().map(Value::tile).collect()
    }

    pub fn exactly<const N: usize>(&mut self, op: &Operation) -> Read<[Id; N]> {
        self.tiles(op)?.try_into().map_err(|_| format!("expected {N} operands").into())
    }

    pub fn result_type(op: &Operation) -> Read<Type> {
        op.result_types()
            .and_then(|mut types| types.pop())
            .ok_or("expected its result's type, of up to 2^32 lanes".into())
    }

    pub fn ty(&self, node: Id) -> &Type {
        &self.graph.nodes[node].ty
    }

    /// Fails unless the node has this type.
    pub fn expect(&self, node: Id, ty: &Type) -> Read<Id> {
        if self.ty(node) == ty { Ok(node) } else { Err("the types of its operands do not fit".into()) }
    }

    pub fn expect_int(&self, node: Id, shape: &[u64]) -> Read<Id> {
        let Type { shape: own, element } = self.ty(node);
        if own == shape && matches!(element, Element::Int(2..)) {
            Ok(node)
        } else {
            Err("expected an integer operand".into())
        }
    }

    pub fn level(&self) -> Option<usize> {
        self.graph.scopes[self.scope].level
    }

    pub fn node(&mut self, kind: Kind, ty: Type) -> Id {
        let levels = self.graph.operands(&kind).into_iter().filter_map(|operand| self.graph.nodes[operand].level);
        self.node_at(levels.max_by_key(|level| self.graph.loops[*level].depth), kind, ty)
    }

    pub fn node_at(&mut self, level: Option<usize>, kind: Kind, ty: Type) -> Id {
        // A part of an address is no address.
        let is_address = matches!(ty.element, Element::Pointer { .. } | Element::Int(64));
        let bases = if is_address { self.graph.bases(&kind) } else { Vec::new() };
        self.steps += 1 + bases.len();
        let has_address = matches!(ty.element, Element::Pointer { .. }) || self.graph.has_address(&kind);
        self.graph.nodes.push(Node { kind, ty, level, bases, has_address, is_used: false, site: self.site });
        self.graph.nodes.len() - 1
    }

    pub fn constant(&mut self, value: impl Into<Int>, ty: Type) -> Id {
        self.node(Kind::Constant(value.into()), ty)
    }

    pub fn binary(&mut self, binary: Binary, left: Id, right: Id) -> Id {
        self.node(Kind::Binary(binary, left, right), self.ty(left).clone())
    }

    pub fn not(&mut self, condition: Id) -> Id {
        let always = self.constant(1, self.ty(condition).clone());
        self.binary(Binary::Xor, condition, always)
    }

    pub fn extended(&mut self, node: Id, element: Element) -> Id {
        self.node(Kind::Extend(node, true), self.ty(node).with(element))
    }

    pub fn broadcast(&mut self, node: Id, shape: &[u64]) -> Id {
        if self.ty(node).shape == shape {
            return node;
        }
        self.node(Kind::View(View::Broadcast, node), Type { shape: shape.into(), element: self.ty(node).element })
    }

    /// A value of which nothing is known, and which may differ in each trip of the loops around.
    pub fn anything(&mut self, ty: Type) -> Id {
        self.node_at(self.level(), Kind::Opaque(Flow::Unknown, Vec::new()), ty)
    }

    /// A new scope inside another, for when the guard holds.
    pub fn guarded(&mut self, parent: usize, guard: Option<Id>) -> usize {
        self.graph.scopes.push(Scope { parent: Some(parent), guard, level: self.graph.scopes[parent].level });
        self.graph.scopes.len() - 1
    }

    pub fn obstacle(&mut self, cause: String) {
        self.graph.events.push(Event::Obstacle { scope: self.scope, site: self.site, cause });
    }
}

impl Value {
    pub fn tile(self) -> Read<Id> {
        if let Value::Tile(node) = self {
            Ok(node)
        } else {
            Err("expected a value, not a descriptor or a block pointer".into())
        }
    }

    /// The nodes that it consists of.
    pub fn parts(&self) -> Vec<Id> {
        match self {
            Value::Tile(node) => vec![*node],
            Value::Window(window) => window.parts.clone(),
        }
    }

    /// A value of the same form, made of the next of these nodes.
    pub fn remade(&self, parts: &mut impl Iterator<Item = Id>) -> Value {
        match self {
            Value::Tile(node) => Value::Tile(parts.next().unwrap_or(*node)),
            Value::Window(it) => {
                Value::Window(Window { parts: parts.take(it.parts.len()).collect(), block: it.block.clone() })
            }
        }
    }
}

/// The result of a reader that knows the operation, and gives one tile.
pub fn one(node: Id) -> Read<Option<Vec<Value>>> {
    Ok(Some(vec![Value::Tile(node)]))
}
