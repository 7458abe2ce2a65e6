import { href } from '../router.ts';
import { Page } from '../ui/layout.tsx';
import { t } from '../words/index.ts';

export function NotFound() {
  return <Page title={t('There is nothing at this address')} back={[t('Overview'), href('/')]} />;
}
