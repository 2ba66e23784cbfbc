"""A method for each command. python/scripts/generate_commands.py writes this file from their schemas."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal

from numpy.typing import ArrayLike

from ._values import FilePath, Floats, Integers, Reply, pack


class Commands(ABC):
    """Each method sends the command of its name, and returns the reply. An optional argument of None is left out."""

    @abstractmethod
    def run(self, cmd: str, /, **fields: object) -> Reply:
        """Runs any command by its name, with the fields of its JSON."""

    def _call(self, cmd: str, required: Mapping[str, object], optional: Mapping[str, object]) -> Reply:
        return self.run(cmd, **required, **{name: value for name, value in optional.items() if value is not None})

    def step(self, seconds: float) -> Reply:
        """Advances the engine's clock.

        Args:
            seconds: From 0 to 1,000,000.
        """
        return self._call("step", {"seconds": seconds}, {})

    def play(
        self,
        camera: str | None = None,
        *,
        from_: int | None = None,
        to: int | None = None,
        fps: float | None = None,
        repeat: Literal["once", "loop", "ping-pong"] | None = None,
    ) -> Reply:
        """Starts a `Segment` of a camera's track, and ends a pause.

        Args:
            camera: The camera's name; by default the first that moves.
            from_: The first frame; 0 by default.
            to: The last frame; the camera's last by default.
            fps: Track frames a second; the track's own by default.
            repeat: What happens at the end.
        """
        return self._call("play", {}, {"camera": camera, "from": from_, "to": to, "fps": fps, "repeat": repeat})

    def pause(self, paused: bool | None = None) -> Reply:
        """Pauses the camera, clips, particles and falling blocks.

        Args:
            paused: False resumes them.
        """
        return self._call("pause", {}, {"paused": paused})

    def seek(self, frame: float) -> Reply:
        """Goes to a frame of the segment.

        Args:
            frame: It may lie between two frames of the track.
        """
        return self._call("seek", {"frame": frame}, {})

    def mark(self, name: str, *, note: str | None = None) -> Reply:
        """Names this moment: a place in the recording, and a state for `reset` to return to.

        Args:
            name: From 1 to 255 bytes. A name that is used again stands for the later state.
            note: For the debrief, up to 10,000 bytes.
        """
        return self._call("mark", {"name": name}, {"note": note})

    def reset(self, to: str | None = None) -> Reply:
        """Returns to an earlier state. The engine's clock, the recording and the marks go on.

        Args:
            to: The name of a `mark`; by default the start.
        """
        return self._call("reset", {}, {"to": to})

    def camera(
        self,
        name: str | None = None,
        *,
        fit: bool | None = None,
        node: str | None = None,
        position: Floats | None = None,
        rotation: Floats | None = None,
        target: Floats | None = None,
        yfov: float | None = None,
        xfov: float | None = None,
        frustum: Floats | None = None,
        orthographic: float | None = None,
        near: float | None = None,
        far: float | None = None,
        mirror: Sequence[bool] | None = None,
        observer: bool | None = None,
    ) -> Reply:
        """Stops the segment, and sets the view. It needs a `name`, `fit`, a `node` or a pose.

        Args:
            name: One of the scene's cameras, to start from.
            fit: Whether to start from a view of the whole scene, as it stands now.
            node: The node that the camera is attached to. The pose is then relative to that.
            position: Where the camera is.
            rotation: How it is turned. It looks along its -Z.
            target: The point to look at, in place of `rotation`.
            yfov: The full vertical angle of a perspective lens.
            xfov: The full horizontal angle of a perspective lens.
            frustum: The left, right, bottom and top angle of an off-axis lens.
            orthographic: The height in metres that an orthographic lens shows.
            near: The distance of the near clip plane.
            far: The distance of the far clip plane.
            mirror: Whether left and right are swapped, and top and bottom.
            observer: Whether it is the observer's camera that is set. With no other field, that goes with the trainee's
                again.
        """
        return self._call(
            "camera",
            {},
            {
                "name": name,
                "fit": fit,
                "node": node,
                "position": position,
                "rotation": rotation,
                "target": target,
                "yfov": yfov,
                "xfov": xfov,
                "frustum": frustum,
                "orthographic": orthographic,
                "near": near,
                "far": far,
                "mirror": mirror,
                "observer": observer,
            },
        )

    def eye(self, position: Floats | None = None) -> Reply:
        """Says where a tracked head is. Each screen then shows what is seen through it from there.

        Args:
            position: In the space of the screens file: metres from the camera. With none, the file's eye holds again.
        """
        return self._call("eye", {}, {"position": position})

    def cctv(
        self,
        node: str,
        *,
        pan: float | None = None,
        tilt: float | None = None,
        zoom: float | None = None,
    ) -> Reply:
        """Pans, tilts and zooms a camera that has an `outputTex`. What is left out stays as it is.

        Args:
            node: The camera, or a node that holds just that one.
            pan: Degrees to the right of where its node points, about the vertical; -360 to 360.
            tilt: Degrees up from there; -360 to 360.
            zoom: The magnification over its own lens; 0.1 to 1,000.
        """
        return self._call("cctv", {"node": node}, {"pan": pan, "tilt": tilt, "zoom": zoom})

    def set(
        self,
        node: str,
        *,
        position: Floats | None = None,
        rotation: Floats | None = None,
        scale: Floats | None = None,
        visible: bool | None = None,
        observer: bool | None = None,
        opacity: float | None = None,
        smooth: bool | None = None,
        age: float | None = None,
        jump: bool | None = None,
    ) -> Reply:
        """Places, hides or fades a node. Once it is placed, the scene's clip stops moving it.

        Args:
            node: The node.
            position: Its position relative to its parent.
            rotation: Its rotation relative to its parent.
            scale: Its scale along its own axes.
            visible: Whether it is shown, with all below it.
            observer: Whether it is shown to the observer alone, with all below it.
            opacity: From 0 to 1. It multiplies with that of the nodes above.
            smooth: Whether pictures extrapolate from its last two poses (dead reckoning).
            age: How many seconds ago a smoothed pose was true, from 0 to 1.
            jump: Whether it is put there at once, so that no `watch` sweeps the way and no smoothing follows it.
        """
        return self._call(
            "set",
            {"node": node},
            {
                "position": position,
                "rotation": rotation,
                "scale": scale,
                "visible": visible,
                "observer": observer,
                "opacity": opacity,
                "smooth": smooth,
                "age": age,
                "jump": jump,
            },
        )

    def set_many(
        self,
        nodes: Sequence[Mapping[str, object]],
        *,
        smooth: bool | None = None,
        jump: bool | None = None,
    ) -> Reply:
        """Applies several `set`s in the same frame, or none of them.

        Args:
            nodes: One for each node.
            smooth: The `smooth` of those that do not state it.
            jump: The `jump` of those that do not state it.
        """
        return self._call("set", {"nodes": nodes}, {"smooth": smooth, "jump": jump})

    def attach(self, node: str, parent: str) -> Reply:
        """Moves a node below another, and keeps its local transform.

        Args:
            node: The node.
            parent: Its new parent, which must have no child of its name.
        """
        return self._call("attach", {"node": node, "parent": parent}, {})

    def add(
        self,
        scene: FilePath | None = None,
        *,
        xml: str | None = None,
        mesh: str | None = None,
        material: str | None = None,
        name: str | None = None,
        parent: str | None = None,
        position: Floats | None = None,
        rotation: Floats | None = None,
        scale: Floats | None = None,
        visible: bool | None = None,
        observer: bool | None = None,
        wait: bool | None = None,
        import_: Mapping[str, object] | None = None,
        confined: bool | None = None,
    ) -> Reply:
        """Adds nodes: a `scene`, those of `xml`, a model of a `mesh` and a `material`, or else an empty group.

        Args:
            scene: A scene file, a folder that holds one, or a model file, in the content folders.
            xml: Nodes as in a scene file.
            mesh: The name of a `define_mesh`.
            material: The name of the `define_material` that `mesh` is drawn with.
            name: The name of the top node, which no sibling may have; by default the file's or the mesh's.
            parent: The node to go below; the root by default.
            position: The top node's position relative to its parent.
            rotation: Its rotation relative to its parent.
            scale: Its scale along its own axes.
            visible: Whether it is shown.
            observer: Whether it is shown to the observer alone.
            wait: False replies at once, and an `Event` follows when the load ends.
            import_: How a model file is imported.
            confined: Whether the files that a model names are looked for only within the content and texture folders.
                For a network client they always are.
        """
        return self._call(
            "add",
            {},
            {
                "scene": scene,
                "xml": xml,
                "mesh": mesh,
                "material": material,
                "name": name,
                "parent": parent,
                "position": position,
                "rotation": rotation,
                "scale": scale,
                "visible": visible,
                "observer": observer,
                "wait": wait,
                "import": import_,
                "confined": confined,
            },
        )

    load = add

    def remove(self, node: str) -> Reply:
        """Removes a node with all below it, and frees what only they used.

        Args:
            node: The node.
        """
        return self._call("remove", {"node": node}, {})

    unload = remove

    def define_mesh(
        self,
        name: str,
        positions: ArrayLike,
        *,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> Reply:
        """Defines a triangle mesh, which `add.mesh` can then put into the scene any number of times. A triangle's front
        is the side from which its vertices run anticlockwise.

        Args:
            name: A name that no defined mesh, texture or material has, of 1 to 255 bytes.
            positions: One for each vertex, in metres.
            indices: Three vertices for each triangle. By default every three vertices are one.
            normals: One for each vertex, of any length above 0. By default, the area-weighted mean of its triangles'
                normals.
            uvs: One for each vertex. (0, 0) is a texture's bottom left corner, and (1, 1) its top right.
            colors: One for each vertex: sRGB with straight alpha. A material with `vertex_colors` shows them.
        """
        return self._call(
            "define_mesh",
            {"name": name, "positions": pack("positions", positions, "<f4", 3)},
            {
                "indices": pack("indices", indices, "<u4", None),
                "normals": pack("normals", normals, "<f4", 3),
                "uvs": pack("uvs", uvs, "<f4", 2),
                "colors": pack("colors", colors, "u1", 4),
            },
        )

    def define_texture(self, name: str, size: Integers, pixels: ArrayLike) -> Reply:
        """Defines a texture, for the maps of a `define_material`.

        Args:
            name: A name that no defined mesh, texture or material has.
            size: Its width and height, each from 1 to 16,384.
            pixels: Red, green, blue and straight alpha for each pixel, row by row from the top. Colours are sRGB.
        """
        return self._call(
            "define_texture",
            {"name": name, "size": size, "pixels": pack("pixels", pixels, "u1", None)},
            {},
        )

    def define_material(
        self,
        name: str,
        *,
        color: Floats | None = None,
        opacity: float | None = None,
        specular: Floats | None = None,
        shininess: float | None = None,
        emission: Floats | None = None,
        color_map: str | None = None,
        normal_map: str | None = None,
        emissive_map: str | None = None,
        vertex_colors: bool | None = None,
        unlit: bool | None = None,
        double_sided: bool | None = None,
    ) -> Reply:
        """Defines a material of the built-in Blinn-Phong shader. Its maps are the names of defined textures.

        Args:
            name: A name that no defined mesh, texture or material has.
            color: The diffuse colour; white by default.
            opacity: From 0 to 1; 1 by default.
            specular: The specular colour; black by default.
            shininess: The specular exponent, from 1 up; 20 by default.
            emission: The emitted light; black by default, or white with an `emissive_map`.
            color_map: A texture that multiplies the colour. Its alpha multiplies the opacity.
            normal_map: A texture of tangent-space normals, with x along u and y along v.
            emissive_map: A texture that multiplies the emission.
            vertex_colors: Whether the mesh's colours multiply the colour and the opacity. It is blended only if
                `opacity` or the `color_map` is under 1.
            unlit: Whether the colour is shown as it is, with no lighting.
            double_sided: Whether the back of a triangle is drawn too.
        """
        return self._call(
            "define_material",
            {"name": name},
            {
                "color": color,
                "opacity": opacity,
                "specular": specular,
                "shininess": shininess,
                "emission": emission,
                "color_map": color_map,
                "normal_map": normal_map,
                "emissive_map": emissive_map,
                "vertex_colors": vertex_colors,
                "unlit": unlit,
                "double_sided": double_sided,
            },
        )

    def free(self, name: str) -> Reply:
        """Frees a defined mesh, texture or material, which no node or material may be using. Its name is then free too.

        Args:
            name: The name that it was defined with.
        """
        return self._call("free", {"name": name}, {})

    def animate(
        self,
        node: str,
        clip: str | None,
        *,
        frame: float | None = None,
        fps: float | None = None,
        loop: bool | None = None,
        stage: int | None = None,
        weight: float | None = None,
        layer: int | None = None,
        additive: bool | None = None,
        start: str | None = None,
    ) -> Reply:
        """Plays a clip on the nodes below a node, by their names.

        Args:
            node: The node.
            clip: A named clip of the scene, or an `.anim` resource. With none, the stage stops.
            frame: The frame to hold or, with `fps`, to start from.
            fps: Frames a second; by default a named clip's own or else 30, and 0 with `frame`.
            loop: Whether it starts again after its last frame; true by default.
            stage: From 0, the default, to 15. A node plays one clip in each stage.
            weight: Its share among the stages of its layer; 1 by default.
            layer: Higher layers take their weight first; 0 by default.
            additive: Whether its difference from its own frame 0 is added to the other stages' result.
            start: The joint whose subtree the clip acts on; `node` by default.
        """
        return self._call(
            "animate",
            {"node": node, "clip": clip},
            {
                "frame": frame,
                "fps": fps,
                "loop": loop,
                "stage": stage,
                "weight": weight,
                "layer": layer,
                "additive": additive,
                "start": start,
            },
        )

    def morph(self, node: str, target: str, weight: float) -> Reply:
        """Blends a model towards a morph target.

        Args:
            node: The model.
            target: The morph target's name.
            weight: 0 for none of the target, and 1 for all.
        """
        return self._call("morph", {"node": node, "target": target, "weight": weight}, {})

    def door(self, node: str, open: bool) -> Reply:
        """Opens or shuts a portal.

        Args:
            node: The portal.
            open: Whether it is open.
        """
        return self._call("door", {"node": node, "open": open}, {})

    def light(
        self,
        node: str,
        *,
        color: Floats | None = None,
        radius: float | None = None,
        fov: float | None = None,
        hotspot: float | None = None,
    ) -> Reply:
        """Changes a light, or the colour of light points.

        Args:
            node: The light, or a node that holds just one.
            color: Its colour, which may be above 1.
            radius: Its range in metres.
            fov: The full angle of its cone.
            hotspot: The full angle of its inner cone, where it is at full strength. By default its ratio to `fov` is
                kept.
        """
        return self._call("light", {"node": node}, {"color": color, "radius": radius, "fov": fov, "hotspot": hotspot})

    def fog(
        self,
        *,
        color: Floats | None = None,
        density: float | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> Reply:
        """Changes the scene's fog, or adds one.

        Args:
            color: Its colour.
            density: Its extinction per metre.
            start: The distance at which it starts.
            end: The distance at which a linear fog hides all.
        """
        return self._call("fog", {}, {"color": color, "density": density, "start": start, "end": end})

    def environment(
        self,
        *,
        time: str | None = None,
        time_rate: float | None = None,
        latitude: float | None = None,
        longitude: float | None = None,
        visibility: float | None = None,
        auto_visibility: bool | None = None,
        clouds: float | None = None,
        rain: float | None = None,
        snow: float | None = None,
        wetness: float | None = None,
        snow_cover: float | None = None,
        wind: Floats | None = None,
        fog_top: float | None = None,
        fog_visibility: float | None = None,
        fade: float | None = None,
    ) -> Reply:
        """Changes the sky's time, site or weather. With no field, it only asks for them.

        Args:
            time: The date and time as RFC 3339 writes them, such as `2026-06-21T12:00:00Z`. It runs on from there.
            time_rate: The seconds that pass in the sky for each one of the scene's clock. 0 stops the sun.
            latitude: Degrees north.
            longitude: Degrees east.
            visibility: The metres at which a contrast has fallen to 2%.
            auto_visibility: True drops an earlier `visibility`, which is then a fine day's, or what rain and snow leave
                of that.
            clouds: The share of the sky that is covered, from 0 to 1.
            rain: From 0 to 1. Unless `wetness` is given too, that follows it.
            snow: From 0 to 1. Unless `snow_cover` is given too, that follows it.
            wetness: How wet open surfaces are, from 0 to 1.
            snow_cover: How white open surfaces are, from 0 to 1.
            wind: The air's velocity in m/s.
            fog_top: The depth of the ground fog in metres, or 0 for none.
            fog_visibility: The visibility in metres that the ground fog alone would leave.
            fade: The seconds over which these changes come in.
        """
        return self._call(
            "environment",
            {},
            {
                "time": time,
                "time_rate": time_rate,
                "latitude": latitude,
                "longitude": longitude,
                "visibility": visibility,
                "auto_visibility": auto_visibility,
                "clouds": clouds,
                "rain": rain,
                "snow": snow,
                "wetness": wetness,
                "snow_cover": snow_cover,
                "wind": wind,
                "fog_top": fog_top,
                "fog_visibility": fog_visibility,
                "fade": fade,
            },
        )

    def emitter(
        self,
        node: str,
        *,
        rate: float | None = None,
        spread: float | None = None,
        force: Floats | None = None,
    ) -> Reply:
        """Changes a particle emitter.

        Args:
            node: The emitter, or a node that holds just one.
            rate: Particles a second. Those already emitted live on.
            spread: The angle over which their directions spread.
            force: The force that acts on them.
        """
        return self._call("emitter", {"node": node}, {"rate": rate, "spread": spread, "force": force})

    def material(
        self,
        uniform: str,
        value: float | Floats | None,
        *,
        node: str | None = None,
        material: str | None = None,
    ) -> Reply:
        """Sets a uniform of materials. It needs a `node`, a `material` or both.

        Args:
            uniform: The uniform's name, such as `matDiffuseCol`.
            value: Its first 1 to 4 components. With none, the material's own value comes back.
            node: Only for the meshes from this node down.
            material: Only for this material: its resource name, or its artist's name for it.
        """
        return self._call("material", {"uniform": uniform, "value": value}, {"node": node, "material": material})

    def highlight(
        self,
        node: str,
        *,
        color: Floats | None = None,
        on: bool | None = None,
        observer: bool | None = None,
    ) -> Reply:
        """Makes the meshes from a node down glow.

        Args:
            node: The node.
            color: Amber by default.
            on: False ends the highlight.
            observer: Whether it is the observer's highlight, which nobody else sees, and which hides any other from the
                observer.
        """
        return self._call("highlight", {"node": node}, {"color": color, "on": on, "observer": observer})

    def text(
        self,
        text: str,
        *,
        node: str | None = None,
        x: float | None = None,
        y: float | None = None,
        height: float | None = None,
        color: Floats | None = None,
    ) -> Reply:
        """Changes an overlay's text.

        Args:
            text: Up to 10,000 bytes.
            node: The overlay; by default a caption at the bottom.
            x: Its distance from the left, as a fraction of the picture's width.
            y: Its distance from the top, as a fraction of the picture's height.
            height: A line's height, as a fraction of the picture's, from 0.0001 to 1. For a label it is in metres.
            color: The text's colour.
        """
        return self._call("text", {"text": text}, {"node": node, "x": x, "y": y, "height": height, "color": color})

    def rope(self, node: str, *, length: float | None = None, from_: str | None = None, to: str | None = None) -> Reply:
        """Pays a rope out or in, or ties an end to another node.

        Args:
            node: The rope.
            length: In metres. It is taut unless this exceeds the shortest way along its sheaves, and so always at 0.
            from_: The node at which it starts.
            to: The node at which it ends.
        """
        return self._call("rope", {"node": node}, {"length": length, "from": from_, "to": to})

    def panel(self, values: Mapping[str, object], *, node: str | None = None) -> Reply:
        """Sets the named values that panels show.

        Args:
            values: Each goes to the panels that show its name, of which there must be one.
            node: A panel, or a node above those that are meant; the root by default.
        """
        return self._call("panel", {"values": values}, {"node": node})

    def label(
        self,
        name: str,
        text: str,
        *,
        height: float | None = None,
        min_angle: float | None = None,
        color: Floats | None = None,
        plate: float | None = None,
        on_top: bool | None = None,
        parent: str | None = None,
        position: Floats | None = None,
        observer: bool | None = None,
    ) -> Reply:
        """Adds a text that faces the eye, or replaces the parent's label of that name. A field that is left out has its
        default.

        Args:
            name: The name of its node.
            text: Up to 1,000 bytes.
            height: The metres of a line; 0.2 by default.
            min_angle: The least height of a line from far away, in degrees; 1.2 by default.
            color: White by default.
            plate: The opacity of a black plate behind the letters; 0.8 by default.
            on_top: Whether it shows through what is in front of it; false by default.
            parent: The node to go below; the root by default.
            position: The middle of its lower edge, relative to its parent.
            observer: Whether it is shown to the observer alone.
        """
        return self._call(
            "label",
            {"name": name, "text": text},
            {
                "height": height,
                "min_angle": min_angle,
                "color": color,
                "plate": plate,
                "on_top": on_top,
                "parent": parent,
                "position": position,
                "observer": observer,
            },
        )

    def shape(
        self,
        name: str,
        *,
        type: Literal["box", "cylinder", "sphere", "line", "arrow"] | None = None,
        size: Floats | None = None,
        radius: float | None = None,
        height: float | None = None,
        points: ArrayLike | None = None,
        thickness: float | None = None,
        color: Floats | None = None,
        opacity: float | None = None,
        casts_shadows: bool | None = None,
        observer: bool | None = None,
        parent: str | None = None,
        position: Floats | None = None,
        rotation: Floats | None = None,
    ) -> Reply:
        """Adds a box, cylinder, sphere, line or arrow, or replaces the parent's shape of that name. A field that is
        left out has its default.

        Args:
            name: The name of its node.
            type: A box by default.
            size: A box's size along x, y and z; 1 m each by default.
            radius: The radius of a cylinder or a sphere; 0.5 m by default.
            height: A cylinder's size along y; 1 m by default.
            points: The 2 to 4,096 points of a line or an arrow, in the node's space.
            thickness: The diameter of a line, or of an arrow's shaft; 0.05 m by default.
            color: Amber by default.
            opacity: From 0 to 1, the default.
            casts_shadows: False by default.
            observer: Whether it is shown to the observer alone.
            parent: The node to go below; the root by default.
            position: Its position relative to its parent.
            rotation: Its rotation relative to its parent.
        """
        return self._call(
            "shape",
            {"name": name},
            {
                "type": type,
                "size": size,
                "radius": radius,
                "height": height,
                "points": points,
                "thickness": thickness,
                "color": color,
                "opacity": opacity,
                "casts_shadows": casts_shadows,
                "observer": observer,
                "parent": parent,
                "position": position,
                "rotation": rotation,
            },
        )

    def watch(
        self,
        node: str,
        *,
        against: str | None = None,
        margin: float | None = None,
        ignore: Sequence[str] | str | None = None,
        name: str | None = None,
    ) -> Reply:
        """Has an `Event` sent when two nodes come near, touch or part.

        Args:
            node: The one node.
            against: The other; the rest of the scene by default.
            margin: The distance within which they are near. With the default of 0, only contact is reported.
            ignore: The nodes that are left out of both, with all below them.
            name: What events call it; by default one that is made of the nodes' names. It replaces any watch of that
                name.
        """
        return self._call(
            "watch",
            {"node": node},
            {"against": against, "margin": margin, "ignore": ignore, "name": name},
        )

    def unwatch(self, name: str | None = None) -> Reply:
        """Ends a `watch`.

        Args:
            name: The watch's name. With none, all watches end.
        """
        return self._call("unwatch", {}, {"name": name})

    def get(self, node: str) -> Reply:
        """Asks where a node is in the world.

        Args:
            node: The node.
        """
        return self._call("get", {"node": node}, {})

    def list(self, node: str | None = None) -> Reply:
        """Asks for a node and its children.

        Args:
            node: The node; the root by default.
        """
        return self._call("list", {}, {"node": node})

    def ray(
        self,
        origin: Floats,
        direction: Floats,
        *,
        distance: float | None = None,
        ignore: Sequence[str] | str | None = None,
        see_through: bool | None = None,
    ) -> Reply:
        """Asks for the nearest surface along a ray.

        Args:
            origin: Where it starts.
            direction: A vector of any length.
            distance: How far it goes; without end by default.
            ignore: The nodes that it passes through, with all below them.
            see_through: Whether it passes through what cannot be seen, such as the holes of a wire mesh; false by
                default.
        """
        return self._call(
            "ray",
            {"origin": origin, "direction": direction},
            {"distance": distance, "ignore": ignore, "see_through": see_through},
        )

    def rays(
        self,
        rays: Sequence[Mapping[str, object]],
        *,
        distance: float | None = None,
        ignore: Sequence[str] | str | None = None,
        see_through: bool | None = None,
    ) -> Reply:
        """Casts several rays into the same state of the scene.

        Args:
            rays: Up to 10,000.
            distance: The `distance` of those that do not state it.
            ignore: The nodes that all of them pass through, beside their own.
            see_through: The `see_through` of those that do not state it.
        """
        return self._call("ray", {"rays": rays}, {"distance": distance, "ignore": ignore, "see_through": see_through})

    def pick(self, x: float, y: float, *, screen: str | None = None, observer: bool | None = None) -> Reply:
        """Asks what the picture shows at a point.

        Args:
            x: In pixels from the left.
            y: In pixels from the top.
            screen: The screen's name; the first by default.
            observer: Whether the observer's picture is meant, in place of a screen's.
        """
        return self._call("pick", {"x": x, "y": y}, {"screen": screen, "observer": observer})

    def identify(self, *, node: str | None = None, node_id: int | None = None) -> Reply:
        """Asks for the id of a node, or for the node of an id.

        Args:
            node: The node.
            node_id: An id, as a `capture` gives them.
        """
        return self._call("identify", {}, {"node": node, "node_id": node_id})

    def clearance(self, node: str, *, against: str | None = None, ignore: Sequence[str] | str | None = None) -> Reply:
        """Asks for the distance between the surfaces of two nodes.

        Args:
            node: The one node.
            against: The other; the rest of the scene by default.
            ignore: The nodes that are left out of both, with all below them.
        """
        return self._call("clearance", {"node": node}, {"against": against, "ignore": ignore})

    def stats(self) -> Reply:
        """Asks for counts and times."""
        return self._call("stats", {}, {})

    def record(self, path: FilePath | None) -> Reply:
        """Starts or stops a recording, for a `Replay`. One that is running ends when the next has started.

        Args:
            path: A new file, or a folder in which to make one that is named by the time. With none, the recording
                stops.
        """
        return self._call("record", {"path": path}, {})

    def snapshot(self, path: FilePath, *, screen: str | None = None, observer: bool | None = None) -> Reply:
        """Draws what the camera sees, and writes it as a PNG file.

        Args:
            path: The file.
            screen: The screen's name; the first by default.
            observer: Whether the observer's picture is meant, in place of a screen's.
        """
        return self._call("snapshot", {"path": path}, {"screen": screen, "observer": observer})

    def terrain_set(self, node: str, at: Integers, heights: ArrayLike) -> Reply:
        """Replaces a rectangle of the height map.

        Args:
            node: The terrain.
            at: The column and row of its first texel.
            heights: Rows of one length. A height is from 0 to 1, as a share of the node's height.
        """
        return self._call("terrain_set", {"node": node, "at": at, "heights": heights}, {})

    def terrain_dig(self, node: str, position: Floats, radius: float, depth: float) -> Reply:
        """Digs a round pit, or heaps up a mound.

        Args:
            node: The terrain.
            position: The middle, in the world.
            radius: In metres.
            depth: In metres at the middle. Below 0 it is a mound.
        """
        return self._call("terrain_dig", {"node": node, "position": position, "radius": radius, "depth": depth}, {})

    def terrain_level(self, node: str, position: Floats, radius: float, *, rim: float | None = None) -> Reply:
        """Levels a disc of ground.

        Args:
            node: The terrain.
            position: The middle, in the world, whose height the disc gets.
            radius: In metres.
            rim: The width in metres over which it blends into the ground around; 0 by default.
        """
        return self._call("terrain_level", {"node": node, "position": position, "radius": radius}, {"rim": rim})

    def terrain_get(self, node: str, *, at: Integers | None = None, size: Integers | None = None) -> Reply:
        """Asks for a rectangle of the height map.

        Args:
            node: The terrain.
            at: The column and row of its first texel; 0, 0 by default.
            size: Its columns and rows; 1 by 1 by default.
        """
        return self._call("terrain_get", {"node": node}, {"at": at, "size": size})

    def block_set(
        self,
        node: str,
        at: Integers,
        material: str | Sequence[str],
        *,
        to: Integers | None = None,
        fragment: int | None = None,
        glue: int | None = None,
    ) -> Reply:
        """Places rigid blocks in place of what was there, or loose fragments.

        Args:
            node: The `<Blocks>` node.
            at: The block, or one corner of a box.
            material: What they are made of.
            to: The opposite corner of the box.
            fragment: The loose fragment to place, instead of a rigid block.
            glue: The grade of glue for all joints; 0 by default.
        """
        return self._call(
            "block_set",
            {"node": node, "at": at, "material": material},
            {"to": to, "fragment": fragment, "glue": glue},
        )

    def block_remove(
        self,
        node: str,
        at: Integers,
        *,
        to: Integers | None = None,
        fragment: int | None = None,
    ) -> Reply:
        """Removes blocks, or loose fragments.

        Args:
            node: The `<Blocks>` node.
            at: The block, or one corner of a box.
            to: The opposite corner of the box.
            fragment: Only this loose fragment.
        """
        return self._call("block_remove", {"node": node, "at": at}, {"to": to, "fragment": fragment})

    def block_split(self, node: str, at: Integers, *, to: Integers | None = None) -> Reply:
        """Parts blocks into loose fragments, and breaks their glue.

        Args:
            node: The `<Blocks>` node.
            at: The block, or one corner of a box.
            to: The opposite corner of the box.
        """
        return self._call("block_split", {"node": node, "at": at}, {"to": to})

    def block_join(self, node: str, at: Integers, *, to: Integers | None = None) -> Reply:
        """Makes rigid blocks of loose fragments, of which none may be missing.

        Args:
            node: The `<Blocks>` node.
            at: The block, or one corner of a box.
            to: The opposite corner of the box.
        """
        return self._call("block_join", {"node": node, "at": at}, {"to": to})

    def block_coat(
        self,
        node: str,
        at: Integers,
        coating: Literal["none", "dust", "soot", "rust", "paint"],
        *,
        to: Integers | None = None,
        color: Floats | None = None,
        face: int | None = None,
        fragment: int | None = None,
    ) -> Reply:
        """Coats the faces of blocks.

        Args:
            node: The `<Blocks>` node.
            at: The block, or one corner of a box.
            coating: `dust`, `soot`, `rust`, `paint` or `none`.
            to: The opposite corner of the box.
            color: The coating's colour.
            face: Only this face.
            fragment: Only this fragment's part.
        """
        return self._call(
            "block_coat",
            {"node": node, "at": at, "coating": coating},
            {"to": to, "color": color, "face": face, "fragment": fragment},
        )

    def block_glue(
        self,
        node: str,
        at: Integers,
        grade: int,
        *,
        to: Integers | None = None,
        face: int | None = None,
    ) -> Reply:
        """Glues rigid blocks to the rigid ones that touch them.

        Args:
            node: The `<Blocks>` node.
            at: The block, or one corner of a box.
            grade: How much a joint holds. 0 takes the glue away.
            to: The opposite corner of the box.
            face: Only the joints at this face.
        """
        return self._call("block_glue", {"node": node, "at": at, "grade": grade}, {"to": to, "face": face})

    def block_get(self, node: str, at: Integers) -> Reply:
        """Asks for one block.

        Args:
            node: The `<Blocks>` node.
            at: The block, with its kind.
        """
        return self._call("block_get", {"node": node, "at": at}, {})

    def block_stats(self, node: str) -> Reply:
        """Asks for a store's counts.

        Args:
            node: The `<Blocks>` node.
        """
        return self._call("block_stats", {"node": node}, {})
