//! The `<Mirror>` and `<Water>` nodes.

use crate::support::*;
use vizir_formats::scene::{Kind, MirrorShape, SceneFile};

#[test]
fn mirrors_and_water_keep_their_attributes() {
    let text = r#"<Group><Mirror width="0.3" height="0.2" radius="0.5" shape="ellipse" col_B="0.8"/>
        <Water width="400" depth="90" swell="0" windX="0" windZ="-6" col_R="0.1"/><Water width="9000" depth="4"/></Group>"#;
    let scene = clean(SceneFile::read, text);
    for scene in [clean(SceneFile::read, scene.write()), scene] {
        let kinds = Vec::from_iter(scene.root.children.iter().map(|node| &node.kind));
        let [Kind::Mirror(mirror), Kind::Water(basin), Kind::Water(sea)] = kinds[..] else { panic!("{kinds:?}") };
        assert_eq!((mirror.size, mirror.radius, mirror.shape), ([0.3, 0.2], Some(0.5), MirrorShape::Ellipse));
        assert_eq!(mirror.color, [1.0, 1.0, 0.8]);
        assert_eq!((basin.fetch, basin.swell, basin.wind, basin.color[0]), (400.0, 0.0, [0.0, -6.0], 0.1));
        assert_eq!((sea.size, sea.fetch, sea.swell, sea.wind), ([9000.0, 4.0], 2000.0, 0.03, [3.0, 0.0]));
    }
}
