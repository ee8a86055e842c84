// Stands in for a service that one task's Acceptance needs. It is down the first time it is asked.
import fs from 'node:fs';

const asked = new URL('rates-service.asked', import.meta.url);
if (fs.existsSync(asked)) {
  console.log('The tax rates match the rates service.');
} else {
  fs.writeFileSync(asked, '');
  console.error('Error: getaddrinfo EAI_AGAIN rates.example.com');
  process.exitCode = 1;
}
