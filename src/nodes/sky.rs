//! `<Sky>`: one triangle over the whole picture, which its shader puts behind everything.

use crate::{
    render::{assets::Assets, item::Item, source::Rigid, viewport},
    scene::load::World,
};
use vizir_formats::scene::Kind;

pub fn skies(world: &World, assets: &mut Assets) -> Rigid {
    let mut skies = Rigid::default();
    for (id, node) in world.graph.iter() {
        if let Kind::Sky(material) = &node.kind
            && let Some(material) = assets.material(material, &node.place)
        {
            let screen = viewport::screen(assets);
            skies.add(id, Item::new(id, assets.parts.get(material, screen)));
        }
    }
    skies
}
