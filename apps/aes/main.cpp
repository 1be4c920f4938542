#include <sys/resource.h>

#include <csignal>

#include "aes/convert.hpp"
#include "aes/files/descriptor.hpp"
#include "aes/files/guards.hpp"
#include "aes/request.hpp"
#include "spillway/error.hpp"

namespace spillway::aes {
namespace {

void write_key(Runtime& runtime, const Request& request) {
  const Drafts drafts(runtime);
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    if (std::error_code error; exists(request.task.input, error)) {
      throw FileError(label_of(request.task.input) + " exists, and keygen never replaces a file");
    }
    const Secret line = new_key_file(request.bits);
    DraftFile file = drafts.create(request.task.input, {.mode = 0600});
    file.write(0, std::as_bytes(std::span(line.text())));
    file.commit();
  });
}

std::unique_ptr<Scheme> read_scheme(Runtime& runtime, const Request& request,
                                    const apps::Program& program) {
  std::unique_ptr<Scheme> scheme;
  if (request.format != FileFormat::openssl) {
    runtime.agree([&] {
      const Key key = Key::read(request.task.secret_file);
      scheme = request.format == FileFormat::ctr ? raw_ctr(key, request.start)
                                                 : cobblestone(key, request.context);
    });
    return scheme;
  }
  const Secret password = read_password(runtime, request.password);
  if (runtime.any(password.size == 0) && request.task.encrypts()) {
    throw FileError("the password is empty. Of a file, only the first line is read.");
  }
  if (const auto unseen = unseen_part_of(password)) {
    program.warn("the password includes " + *unseen + " from its file, as it does for openssl");
  }
  OpensslSettings settings = request.openssl;
  // Before version 3, openssl wrote the header with -S too.
  if (settings.salt && !request.task.encrypts() &&
      runtime.any(has_openssl_header(request.task.input)))
    settings.salt.reset();
  return openssl_enc(password, settings);
}

void say_the_limits(const Request& request, const apps::Program& program) {
  if (request.format == FileFormat::cobblestone) return;
  const bool password = request.format == FileFormat::openssl;
  const bool weak = password && request.task.encrypts() && !request.openssl.iterations;
  program.warn(std::string("this format has no authentication: a changed file or a wrong ") +
               (password ? "password" : "key") + " can go unnoticed" +
               (weak ? ". Without --pbkdf2, passwords are also quick to guess" : ""));
  if (request.openssl.salt && request.task.encrypts()) {
    program.warn("without a random salt, every file under this password has the same key and IV");
  }
  if (password && request.openssl.cbc && request.task.encrypts()) {
    program.inform("CBC encryption is serial, so one CPU core does each file. CTR is parallel.");
  }
}

void run_request(Runtime& runtime, const Request& request, const apps::Program& program) {
  Task task = request.task;
  task.force = program.options().force.value_or(false);
  runtime.agree([&] {
    for (const auto& record : {program.options().report, program.options().trace})
      check_roles(task, record);
  });
  if (request.keygen) return write_key(runtime, request);
  const std::unique_ptr<Scheme> scheme = read_scheme(runtime, request, program);
  say_the_limits(request, program);
  constexpr std::array labels{"encrypt", "decrypt", "verify"};
  convert(runtime, task, *scheme,
          {std::bind_front(&apps::Program::warn, &program),
           std::bind_front(&apps::Program::inform, &program),
           program.meter(labels[static_cast<std::size_t>(task.action)])});
}

}  // namespace
}  // namespace spillway::aes

int main(int argc, char** argv) {
  using namespace spillway;
  const rlimit no_core_file{};  // It would hold keys and plaintext.
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(SIGPIPE, SIG_IGN);

  apps::Program program(
      "aes",
      "Encrypts files, folders and pipes of any size with AES. The default format is "
      "authenticated, and Python's cryptography reads it. The others are those of openssl enc.",
      "Examples:\n"
      "  spillway-aes keygen data.key\n"
      "  mpirun -n 4 spillway-aes encrypt data data.enc --key-file data.key\n"
      "  spillway-aes verify data.enc --key-file data.key\n"
      "  tar c data | spillway-aes encrypt - data.tar.enc --key-file data.key\n"
      "  spillway-aes decrypt old.enc old --format openssl --cipher aes-256-cbc --pbkdf2 "
      "--pass file:pw");
  aes::Request request(program);
  program.before_start([&](Options& options) {
    request.check();
    if (!request.keygen) return;
    options.device = DeviceKind::cpu;  // No need to wake a GPU, or to say so.
    options.force = false;
    options.transport = Transport::mpi;
    options.log = std::min(options.log.value_or(LogLevel::info), LogLevel::warning);
  });
  return program.run(argc, argv,
                     [&](Runtime& runtime) { aes::run_request(runtime, request, program); });
}
