// Reads what a request holds. The runtime makes its requests in the program's own memory, which a stray store there
// can overwrite, so whatever the runtime would never send is refused.
#pragma once

#include "cudart/channel.hpp"
#include "cudart/protocol.hpp"

namespace ww::program {

/// Throws BadInput unless it holds.
void require_intact(bool holds);

cudart::NewMemory take_new_memory(cudart::Message& request);
cudart::Rows take_rows(cudart::Message& request);
cudart::TextureView take_texture_view(cudart::Message& request);
cudart::KernelCall take_kernel_call(cudart::Message& request);

}  // namespace ww::program
