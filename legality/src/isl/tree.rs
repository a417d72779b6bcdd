//! Walks a schedule tree, and gives each instance its time.
//!
//! A band adds its members to the time, and a sequence adds the number of the child. So does a set, in a position that is
//! unordered. Filters may split a statement, so the walk carries *branches*: some instances, and their time so far.

use super::function::{Piece, has_point, joined, within};
use super::reader::{Entry, Fault, Reader, never, parse, parts};
use super::times::{Band, Times};
use super::yaml::{Kind, Node};
use omega::{Formula, Term, Var};

#[derive(Clone)]
struct Branch {
    statement: usize,
    guard: Formula,
    time: Vec<Term>,
    /// The members of the bands so far, which a context node speaks of.
    members: Vec<Term>,
}

struct Walk<'a, 'r> {
    reader: &'a mut Reader<'r>,
    times: Times,
    /// For each position that is in use, whether it is unordered.
    is_unordered: Vec<bool>,
    leaves: Vec<Vec<Piece>>,
}

pub(super) fn read(root: &Node, reader: &mut Reader) -> Result<Times, Fault> {
    let Kind::Domain(domain) = &root.kind else { return Err(reader.error("a tree starts with a `domain` node")) };
    let wholes = reader.program.whole_statements();
    let branches = wholes.map(|(statement, _)| Branch { statement, guard: true.into(), time: vec![], members: vec![] });
    let branches = Vec::from_iter(branches);
    let leaves = branches.iter().map(|_| Vec::new()).collect();
    let mut walk = Walk { reader, times: Times::default(), is_unordered: Vec::new(), leaves };
    let mut node = root.child.as_deref();
    while let Some(it @ Node { kind: Kind::Context(_) | Kind::Plain, .. }) = node {
        if let Kind::Context(text) = &it.kind {
            let context = walk.context(text, &[]).map_err(|fault| at_line(fault, it))?;
            let context = within(context, walk.reader.program.assumption(), walk.reader.solver)?;
            walk.times.context = std::mem::take(&mut walk.times.context).and(context);
        }
        node = it.child.as_deref();
    }
    let assumed = walk.reader.program.assumption().clone().and(walk.times.context.clone());
    if walk.times.context != true.into() && !has_point(&assumed, walk.reader.solver)? {
        return Err(walk.reader.error("no values of the parameters lie in its context"));
    }
    walk.domain(domain, &branches).map_err(|fault| at_line(fault, root))?;
    walk.node(node, branches, 0)?;
    walk.times.keys = walk.leaves.iter().map(|pieces| joined(pieces)).collect();
    let depth = walk.times.depth();
    walk.times.unordered = (0..depth.min(walk.is_unordered.len())).filter(|at| walk.is_unordered[*at]).collect();
    Ok(walk.times)
}

fn at_line(fault: Fault, node: &Node) -> Fault {
    use crate::Error::{Invalid, Notation};
    match fault {
        Fault::Input(Invalid { place, cause }) => {
            Invalid { place: format!("{place}: line {}", node.line), cause }.into()
        }
        Fault::Input(Notation { place, error }) => {
            Notation { place: format!("{place}: in the text on line {}", node.line), error }.into()
        }
        other => other,
    }
}

impl Walk<'_, '_> {
    fn region(&self, branch: &Branch) -> Formula {
        let program = self.reader.program;
        let domain = program.statements()[branch.statement].domain();
        Formula::all([program.assumption(), &self.times.context, domain, &branch.guard].map(Formula::clone))
    }

    fn node(&mut self, node: Option<&Node>, mut branches: Vec<Branch>, mut position: usize) -> Result<(), Fault> {
        let Some(node) = node else {
            for Branch { statement, guard, time, .. } in branches {
                self.leaves[statement].push(Piece { guard, values: time });
            }
            return Ok(());
        };
        let done = match &node.kind {
            Kind::Sequence(children) => return self.children(node, children, &branches, position, false),
            Kind::Set(children) => return self.children(node, children, &branches, position, true),
            Kind::Domain(_) => Err(self.reader.error("only the root can be a `domain` node")),
            Kind::Context(text) => self.promise(text, &branches),
            Kind::Filter(_) => self.split(std::slice::from_ref(node), &branches).map(drop),
            Kind::Band(text) => self.band(node, text, &mut branches, position).map(|end| position = end),
            Kind::Plain => Ok(()),
        };
        done.map_err(|fault| at_line(fault, node))?;
        self.node(node.child.as_deref(), branches, position)
    }

    fn domain(&mut self, text: &str, branches: &[Branch]) -> Result<(), Fault> {
        let program = self.reader.program;
        let assumed = program.assumption().clone().and(self.times.context.clone());
        let mut stated = vec![Formula::from(false); branches.len()];
        match self.reader.explicit(text, 1) {
            Some(sets) => {
                sets.into_iter().for_each(|(at, set)| stated[at] = Formula::any(set.into_iter().map(|it| it.condition)))
            }
            None => self.general_domain(text, &assumed, &mut stated)?,
        }
        for (branch, stated) in branches.iter().zip(stated) {
            let own = program.statements()[branch.statement].domain().clone();
            if own != stated {
                self.reader.forbid(branch.statement, self.region(branch).and(!stated.clone()), never)?;
                let extra = |instance| format!("it runs {instance}, which the program does not");
                self.reader.forbid(branch.statement, Formula::all([assumed.clone(), stated, !own]), extra)?;
            }
        }
        Ok(())
    }

    fn general_domain(&mut self, text: &str, assumed: &Formula, stated: &mut [Formula]) -> Result<(), Fault> {
        let relation = parse(self.reader.place, text, self.reader.solver)?;
        for part in parts(self.reader.place, &relation, self.reader.program.params(), false)? {
            let [tuple] = part.tuples else { return Err(self.reader.error("a domain is a set of instances")) };
            match self.reader.statement(tuple) {
                Some(statement) => stated[statement] = part.condition,
                None if !has_point(&assumed.clone().and(part.condition), self.reader.solver)? => {}
                None => return Err(self.reader.error(format!("the program has no statement `{tuple}`"))),
            }
        }
        Ok(())
    }

    /// The condition of a context node, for these values of the outer bands' members.
    fn context(&mut self, text: &str, members: &[Term]) -> Result<Formula, Fault> {
        let (relation, params) = (parse(self.reader.place, text, self.reader.solver)?, self.reader.program.params());
        let mut options = Vec::new();
        for part in parts(self.reader.place, &relation, params, true)? {
            if part.tuples.len() > 1 || !part.tuples.is_empty() && part.names.len() != members.len() {
                let cause =
                    format!("this context needs a dimension for each outer band member, {} in all", members.len());
                return Err(self.reader.error(cause));
            }
            let value = |var: Var| var.index().checked_sub(params.len()).map_or(var.into(), |at| members[at].clone());
            options.push(part.condition.substitute(value));
        }
        Ok(Formula::any(options))
    }

    /// A code generator relies on an inner context, so it must be true.
    fn promise(&mut self, text: &str, branches: &[Branch]) -> Result<(), Fault> {
        branches.iter().try_for_each(|branch| {
            let outside = self.region(branch).and(!self.context(text, &branch.members)?);
            self.reader.forbid(branch.statement, outside, |instance| format!("the context is false at {instance}"))
        })
    }

    /// The first place from `position` on for so many positions of one kind. Sibling subtrees may need different kinds.
    fn reserve(&mut self, position: usize, len: usize, is_unordered: bool) -> usize {
        let fits = |start: &usize| self.is_unordered.iter().skip(*start).take(len).all(|it| *it == is_unordered);
        let start = (position..self.is_unordered.len()).find(fits).unwrap_or(position.max(self.is_unordered.len()));
        self.is_unordered.resize(self.is_unordered.len().max(start + len), is_unordered);
        start
    }

    fn band(&mut self, node: &Node, text: &str, branches: &mut [Branch], position: usize) -> Result<usize, Fault> {
        let (members, domain) =
            members(text).ok_or_else(|| self.reader.error("expected a list of maps, as in `[{ S[i] -> [(i)] }]`"))?;
        if !node.coincident.is_empty() && node.coincident.len() != members.len() {
            let cause = format!("`coincident` has {} flags for {} members", node.coincident.len(), members.len());
            return Err(self.reader.error(cause));
        }
        domain.map(|domain| self.reader.by_statement(&domain, 1)).transpose()?;
        let start = self.reserve(position, members.len(), false);
        crate::model::validate_length(start + members.len())?;
        branches.iter_mut().for_each(|branch| branch.time.resize(start, Term::ZERO));
        for member in &members {
            let map = self.reader.by_statement(member, 2)?;
            if map.values().flatten().any(|entry| entry.outputs.as_ref().is_some_and(|it| it.dimensions() != 1)) {
                return Err(self.reader.error("each member of a band has one value"));
            }
            for branch in &mut *branches {
                let value =
                    self.reader.function(branch.statement, &map, &self.region(branch))?.pop().unwrap_or_default();
                branch.members.push(value.clone());
                branch.time.push(value);
            }
        }
        let instances = branches.iter().map(|branch| (branch.statement, branch.guard.clone())).collect();
        let (positions, coincident) = (start..start + members.len(), node.coincident.clone());
        self.times.bands.push(Band { positions, permutable: node.permutable, coincident, instances });
        Ok(start + members.len())
    }

    fn children(
        &mut self,
        node: &Node,
        children: &[Node],
        branches: &[Branch],
        position: usize,
        is_unordered: bool,
    ) -> Result<(), Fault> {
        let shares = self.split(children, branches).map_err(|fault| at_line(fault, node))?;
        let position = self.reserve(position, 1, is_unordered);
        for (number, (child, mut share)) in children.iter().zip(shares).enumerate() {
            for branch in &mut share {
                branch.time.resize(position, Term::ZERO);
                branch.time.push(number.into());
            }
            self.node(child.child.as_deref(), share, position + 1)?;
        }
        Ok(())
    }

    /// The instances of each filter. Each instance must pass exactly one.
    fn split(&mut self, filters: &[Node], branches: &[Branch]) -> Result<Vec<Vec<Branch>>, Fault> {
        let (mut shares, mut taken) = (Vec::new(), vec![Vec::<Formula>::new(); branches.len()]);
        for filter in filters {
            let Kind::Filter(text) = &filter.kind else {
                return Err(self.reader.error("the children of a sequence or a set are filters"));
            };
            let (set, mut share) = (self.reader.by_statement(text, 1)?, Vec::new());
            for (branch, taken) in branches.iter().zip(&mut taken) {
                let Some([Entry { condition, .. }]) = set.get(&branch.statement).map(Vec::as_slice) else { continue };
                let region = self.region(branch);
                let guard = within(condition.clone(), &region, self.reader.solver)?;
                let again = Formula::all([region, guard.clone(), Formula::any(taken.iter().cloned())]);
                self.reader.forbid(branch.statement, again, |instance| format!("it runs {instance} more than once"))?;
                share.push(Branch { guard: branch.guard.clone().and(guard.clone()), ..branch.clone() });
                taken.push(guard);
            }
            shares.push(share);
        }
        for (branch, taken) in branches.iter().zip(taken) {
            self.reader.forbid(branch.statement, self.region(branch).and(!Formula::any(taken)), never)?;
        }
        Ok(shares)
    }
}

/// The members of `[n] -> L[{ … }, { … }]`, each as a map with those parameters. A band with no members has its domain
/// beside it: `([] : { S[i] })`.
fn members(text: &str) -> Option<(Vec<String>, Option<String>)> {
    let (head, _) = text.split_once('{').unwrap_or((text, ""));
    let (params, list) = text.split_at(head.find("->").map_or(0, |at| at + 2));
    let beside =
        list.trim().strip_prefix('(').and_then(|it| it.split_once(':')).filter(|(none, _)| !none.contains('{'));
    let (list, domain) = match beside {
        Some((none, domain)) => (none, Some(format!("{params}{}", domain.strip_suffix(')')?))),
        None => (list, None),
    };
    let (name, list) = list.trim().strip_suffix(']')?.split_once('[')?;
    let (mut members, mut rest) = (Vec::new(), list.trim());
    while !rest.is_empty() {
        let (member, after) = rest.split_at(rest.find('}')? + 1);
        members.push(format!("{params}{member}"));
        rest = if after.is_empty() { after } else { after.trim_start().strip_prefix(',')? };
    }
    name.chars().all(|c| c.is_alphanumeric() || c == '_').then_some((members, domain))
}
