warpwright_layer(report ww_device ww_tune)
