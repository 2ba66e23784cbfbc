//! `<newparam>` and `<setparam>`: the values that an effect's slots refer to.

use crate::collada::xml::Element;

/// The parameters that an effect can refer to.
#[derive(Clone, Copy)]
pub struct Parameters<'a> {
    pub effect: Element<'a>,
    /// The material's `<instance_effect>`, whose `<setparam>`s override the effect's own values.
    pub instance: Element<'a>,
}

impl<'a> Parameters<'a> {
    /// The elements that give a parameter its value, in order of precedence.
    fn definitions(self, sid: &'a str) -> impl Iterator<Item = Element<'a>> {
        let overrides = self.instance.all("setparam").filter(move |setparam| setparam.attribute("ref") == Some(sid));
        let defines = move |element: &Element| element.name() == "newparam" && element.attribute("sid") == Some(sid);
        overrides.chain(self.effect.descendants().filter(defines))
    }

    /// The first element of a name within a parameter.
    pub fn find(self, sid: &'a str, name: &str) -> Option<Element<'a>> {
        self.definitions(sid).find_map(|parameter| parameter.find(name))
    }

    /// The element of one of these `types` that holds a slot's value: in a parameter that it refers to, or in the slot.
    pub fn value_of(self, slot: Element<'a>, types: &[&str]) -> Option<Element<'a>> {
        let sid = slot.child("param").and_then(|param| param.attribute("ref"));
        let holders = sid.into_iter().flat_map(|sid| self.definitions(sid)).chain([slot]);
        holders.flat_map(Element::children).find(|child| types.contains(&child.name()))
    }
}
