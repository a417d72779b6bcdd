//! The kernel's own function, its arguments, and the functions that it calls.

use super::walk::{Fault, Read, Value, Walk};
use super::{Argument, Graph, Kind, Scope};
use crate::Error;
use crate::triton::syntax::{self, Element, Module, Operation, Type, error};
use rustc_hash::{FxHashMap, FxHashSet};

fn symbol<'a>(op: &Operation<'a>) -> Option<&'a str> {
    op.words().into_iter().find_map(|word| word.strip_prefix('@'))
}

/// The functions among some operations, and in the modules there.
fn functions<'m, 'a>(operations: &'m [Operation<'a>], found: &mut Vec<&'m Operation<'a>>) -> Result<(), Error> {
    operations.iter().try_for_each(|op| match op.name {
        "tt.func" if !op.is_generic => {
            found.push(op);
            Ok(())
        }
        "module" => op.regions.iter().flatten().try_for_each(|block| functions(&block.operations, found)),
        name => Err(error(op.line, format!("expected `module` or `tt.func` as Triton prints them, not `{name}`"))),
    })
}

impl Graph {
    pub fn of(module: &Module) -> Result<Graph, Error> {
        let mut all = Vec::new();
        functions(&module.operations, &mut all)?;
        let kernel = match Vec::from_iter(all.iter().filter(|op| !op.words().contains(&"private")))[..] {
            [kernel] => *kernel,
            [] => return Err(Error::new("the IR", "it has no public `tt.func`")),
            [_, second, ..] => return Err(error(second.line, "a second public function; a file must hold one kernel")),
        };
        let name = symbol(kernel).unwrap_or_default().trim_matches('"').into();
        let graph = Graph { name, scopes: vec![Scope::default()], ..Graph::default() };
        let functions = all.into_iter().filter_map(|op| Some((symbol(op)?, op))).collect();
        let mut walk =
            Walk { module, functions, graph, names: FxHashMap::default(), scope: 0, site: 0, nesting: 0, steps: 0 };
        let done =
            walk.at(kernel, |walk| walk.arguments(kernel).and_then(|arguments| walk.function(kernel, &arguments)));
        done.map(|_| walk.graph).map_err(|fault| match fault {
            Fault::Placed(error) => error,
            Fault::Malformed(cause) => error(kernel.line, cause),
        })
    }
}

impl<'m, 'a> Walk<'m, 'a> {
    fn arguments(&mut self, kernel: &Operation<'a>) -> Read {
        let declared = kernel.arguments().ok_or("expected its arguments")?;
        let types = declared
            .iter()
            .map(|it| Type::parse(it.ty))
            .collect::<Option<Vec<_>>>()
            .ok_or("expected its arguments' types")?;
        let mut nodes = Vec::new();
        for (at, (name, ty)) in self.argument_names(&declared, &types).into_iter().zip(&types).enumerate() {
            let element = match ty.element {
                Element::Window { bytes, is_to_int } => Element::Pointer { bytes, is_to_int },
                _ if !ty.shape.is_empty() => return Err(format!("the argument `{name}` is a tile").into()),
                other => other,
            };
            let node = self.node(Kind::Argument(at), Type::scalar(element));
            self.graph.nodes[node].bases.extend(matches!(element, Element::Pointer { .. }).then_some(at));
            self.graph.arguments.push(Argument { name, element });
            nodes.push(node);
        }
        // The extents and the strides of a descriptor are the arguments after it.
        let value = |(at, ty): (usize, Type)| match ty.element {
            Element::Window { .. } => {
                self.make_window(nodes[at..].iter().copied().take(1 + 2 * ty.shape.len()).collect(), ty, 2)
            }
            _ => Ok(Value::Tile(nodes[at])),
        };
        types.into_iter().enumerate().map(value).collect()
    }

    /// The names in the source. Triton 3.6 gives all parts of a tuple or a descriptor one name; they get those of 3.9.
    fn argument_names(&self, declared: &[syntax::Argument<'a>], types: &[Type]) -> Vec<String> {
        let own =
            Vec::from_iter(declared.iter().map(|it| self.module.name(&it.location).unwrap_or_else(|| it.name.into())));
        let (mut names, mut taken) = (Vec::new(), FxHashSet::default());
        for group in own.chunk_by(|a, b| a == b) {
            let first = &types[names.len()];
            let rank = if matches!(first.element, Element::Window { .. }) { first.shape.len() } else { 0 };
            for (at, name) in group.iter().enumerate() {
                let name = match at {
                    0 if group.len() == 1 + 2 * rank => name.clone(),
                    _ if group.len() != 1 + 2 * rank => format!("{name}.{at}"),
                    _ => format!("{name}.{}.{}", if at <= rank { "shape" } else { "stride" }, (at - 1) % rank),
                };
                names.push(if taken.insert(name.clone()) { name } else { format!("{name}#{}", names.len()) });
            }
        }
        names
    }

    fn function(&mut self, function: &'m Operation<'a>, arguments: &[Value]) -> Read {
        let (declared, outer) =
            (function.arguments().ok_or("expected its arguments")?, std::mem::take(&mut self.names));
        self.spend(function.tokens.len())?;
        self.bind(declared.iter().map(|it| it.name), arguments)?;
        let results = self.region(function.regions.first().ok_or("the function has no body")?, &[])?;
        self.names = outer;
        Ok(results)
    }

    pub fn call(&mut self, op: &Operation<'a>) -> Read {
        let name = symbol(op).ok_or("expected a function")?;
        // While a function runs it is off the list, so a recursive call finds none.
        let Some(function) = self.functions.remove(name).filter(|it| !it.regions.is_empty()) else {
            self.obstacle(format!("the call of `{name}` is not followed: it is recursive, or its body is missing"));
            return self.unknown(op);
        };
        let results = self.named(&op.operands()).and_then(|arguments| self.function(function, &arguments));
        self.functions.insert(name, function);
        results
    }
}
