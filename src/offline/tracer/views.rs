//! Traces a view, and before it those of the monitors.

use super::{
    air::Air,
    film::Film,
    image::Image,
    layers::Matter,
    library::{Finish, Library},
    light::Scenery,
    stage::{Moment, RetainedBlases, Stage},
};
use crate::{
    model::camera::Camera,
    render::assets::mipmaps,
    scene::{
        outputs::{self, OutputCamera},
        view::View,
        world::World,
    },
};
use vizir_formats::{
    Error, Result, Warning, WarningKind,
    texture::{MAX_SIDE, RgbaImage, Texture},
};

/// The most samples of a pixel.
const MAX_SAMPLES: u32 = 256;

pub struct Tracer {
    library: Library,
    blases: RetainedBlases,
    samples: u32,
    shadows: bool,
    /// Those of the last picture, every instance counted.
    pub triangles: u64,
}

impl Tracer {
    pub fn new(finish: Finish, samples: u32, shadows: bool) -> Self {
        let (mode, mut library) = (finish.shading.clone(), Library::new(finish));
        if let Some(mode) = mode.filter(|mode| !matches!(mode.as_str(), "flat" | "phong")) {
            let cause = format!("the ray tracer has the modes flat and phong, and draws \"{mode}\" as phong");
            library.warnings.add(WarningKind::Unsupported, &Default::default(), cause);
        }
        if samples > MAX_SAMPLES {
            let cause = format!("the ray tracer takes at most {MAX_SAMPLES} samples a pixel");
            library.warnings.add(WarningKind::Reduced, &Default::default(), cause);
        }
        Self {
            library,
            blases: RetainedBlases::default(),
            samples: samples.clamp(1, MAX_SAMPLES),
            shadows,
            triangles: 0,
        }
    }

    /// Refuses a picture that is empty or past the limit.
    pub fn check_size([width, height]: [u32; 2]) -> Result<()> {
        let cause =
            || format!("a picture of {width} by {height} pixels is not within the limits of 1 and {MAX_SIDE} a side");
        (width.min(height) > 0 && width.max(height) <= MAX_SIDE).then_some(()).ok_or_else(|| Error::new(cause()))
    }

    /// Loads what new nodes need, and gives all that is wrong.
    pub fn load(&mut self, world: &World) -> Vec<Error> {
        self.library.follow(world)
    }

    /// The same, with the first fault as an error. There can be no picture until this succeeds.
    pub fn follow(&mut self, world: &World) -> Result<()> {
        self.load(world).into_iter().next().map_or(Ok(()), Err)
    }

    /// One of the same settings that has loaded nothing.
    pub fn blank(&self) -> Self {
        Self::new(self.library.finish.clone(), self.samples, self.shadows)
    }

    /// A blank one for nodes that are to be added to `host`, whose cameras their materials may show.
    pub fn for_nodes_of(&self, host: &World) -> Self {
        let mut tracer = self.blank();
        tracer.library.host_outputs = outputs::cameras(&host.graph).map(|it| it.output.name.clone()).collect();
        tracer
    }

    pub(super) fn images(&self) -> &[Image] {
        &self.library.images
    }

    pub fn resource_counts(&self) -> Vec<(&'static str, usize)> {
        self.library.counts()
    }

    pub fn warnings(&self) -> &[Warning] {
        self.library.warnings.as_slice()
    }

    /// Red, green and blue for each pixel, from the top. The world must be posed and followed.
    pub fn picture(&mut self, moment: Moment, view: &View, size: [u32; 2]) -> Result<Vec<u8>> {
        let monitors: Vec<_> = outputs::cameras(&moment.world.graph).collect();
        let shown = || monitors.iter().filter(|monitor| monitor.node.is_shown());
        shown().try_for_each(|it| Self::check_size(it.output.size).map_err(|error| it.node.place.error(error)))?;
        monitors.iter().for_each(|monitor| self.library.start_output(monitor));
        for &OutputCamera { id, node, camera, output } in shown() {
            let view = View { mirror: [output.mirror, false], ..View::of_node(node, camera) };
            let texels = self.trace(moment, &view, output.size);
            let texel = |x, y| {
                let [red, green, blue] = texels.as_chunks().0[(y * output.size[0] + x) as usize];
                [red, green, blue, 255].into()
            };
            let mut texture = Texture::from(RgbaImage::from_fn(output.size[0], output.size[1], texel));
            mipmaps::complete(&mut texture, true);
            self.library.fill_output(id, &texture);
        }
        let picture = self.trace(moment, view, size);
        self.library.end_outputs();
        Ok(picture)
    }

    /// The meshes and particles that an eye may see.
    pub(super) fn stage(&mut self, moment: Moment, eye: &Camera, size: [u32; 2]) -> Stage {
        Stage::new(moment, (eye, size), &self.library, &mut self.blases)
    }

    fn trace(&mut self, moment: Moment, view: &View, size: [u32; 2]) -> Vec<u8> {
        let eye = view.camera(size);
        let stage = self.stage(moment, &eye, size);
        self.triangles = stage.instances.iter().map(|it| it.placed.mesh().triangles().len() as u64).sum();
        let matter = Matter::new(stage, &self.library.images, moment.world, eye.position);
        let air = Air::new(moment.world, &self.library, (eye.position, view.rotation), self.shadows);
        Film::new(eye, size, view.mirror, self.samples).expose(&Scenery { matter, air })
    }
}
