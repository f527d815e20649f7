warpwright_layer(launch ww_sass)
