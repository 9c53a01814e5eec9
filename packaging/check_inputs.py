"""Simulated inputs for check.py. The build's Windows Python runs this, as it has every encoder."""

import faulthandler
import sys
from pathlib import Path
from threading import Event

import numpy as np

CLUSTER_TIMEOUT_SECONDS = 120
ENCODERS = {"H.264": "libx264", "H.265": "libx265", "VP9": "libvpx-vp9"}


def write_input_files() -> None:
    """Write a study, CSV files and videos to the working directory."""
    import av

    from workbench.cli.examples import write_example
    from workbench.study import Study, samples

    write_example(Path.cwd())
    rows = Study.open(samples()["coal-boiler"]).now.data.values.dropna().iloc[::500].head(5)
    rows.assign(运行班组备注="甲班，机组运行正常").to_csv("工况.csv", encoding="gbk")
    np.savetxt("large.csv", np.arange(2e6).reshape(-1, 4) / 4, "%.2f", ",", "\n", "A,B,C,D", "", "")
    frames = np.random.default_rng(0).integers(40, 200, (8, 64, 96, 3), np.uint8)
    for name, encoder in ENCODERS.items():
        with av.open(f"火焰 {name}.mkv", "w") as container:
            stream = container.add_stream(encoder, 1, width=96, height=64)
            for frame in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            container.mux(stream.encode())


def serve_cluster() -> None:
    """Start a loopback cluster, print its address, and run until killed."""
    from distributed import LocalCluster
    from distributed.comm.inproc import global_manager

    global_manager._ip = "127.0.0.1"  # Or Dask would look up its route to the internet.
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    faulthandler.dump_traceback_later(CLUSTER_TIMEOUT_SECONDS, exit=True)
    with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        faulthandler.cancel_dump_traceback_later()
        print(cluster.scheduler_address, flush=True)
        Event().wait()


if __name__ == "__main__":
    {"files": write_input_files, "cluster": serve_cluster}[sys.argv[1]]()
